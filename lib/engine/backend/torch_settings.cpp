#include "causalgan/engine/backend/torch_settings.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>

#include <mutex>

#include "causalgan/engine/backend/cuda/fused.h"

namespace causalgan {
namespace {

at::Float32Precision gpu_precision(at::Float32Op operation) {
  return at::globalContext().float32Precision(at::Float32Backend::CUDA, operation);
}

void set_gpu_precision(at::Float32Op operation, at::Float32Precision precision) {
  at::globalContext().setFloat32Precision(at::Float32Backend::CUDA, operation, precision);
}

class SavedTorchSettings {
 public:
  SavedTorchSettings() = default;
  SavedTorchSettings(const SavedTorchSettings&) = delete;
  SavedTorchSettings& operator=(const SavedTorchSettings&) = delete;

  ~SavedTorchSettings() {
    at::set_num_threads(threads_);
    set_gpu_precision(at::Float32Op::CONV, convolutions_);
    set_gpu_precision(at::Float32Op::MATMUL, products_);
    at::globalContext().setDeterministicCuDNN(deterministic_);
    at::globalContext().setBenchmarkCuDNN(timed_);
    kernels::allow_fused(fuses_);
  }

 private:
  int threads_ = at::get_num_threads();
  at::Float32Precision convolutions_ = gpu_precision(at::Float32Op::CONV);
  at::Float32Precision products_ = gpu_precision(at::Float32Op::MATMUL);
  bool deterministic_ = at::globalContext().deterministicCuDNN();
  bool timed_ = at::globalContext().benchmarkCuDNN();
  bool fuses_ = kernels::is_fused_allowed();
};

}  // namespace

std::shared_ptr<const void> restore_torch_settings_later() {
  static std::mutex mutex;
  static std::weak_ptr<const void> alive;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<const void> saved = alive.lock();
  if (!saved) alive = saved = std::make_shared<SavedTorchSettings>();
  return saved;
}

void allow_tf32(bool allowed) {
  for (const at::Float32Op operation : {at::Float32Op::CONV, at::Float32Op::MATMUL})
    set_gpu_precision(operation, allowed ? at::Float32Precision::TF32 : at::Float32Precision::IEEE);
}

void choose_convolutions(bool deterministic, bool timed) {
  at::globalContext().setDeterministicCuDNN(deterministic);
  // Timing can pick another algorithm in another process, which rounds differently.
  at::globalContext().setBenchmarkCuDNN(timed && !deterministic);
}

void prepare_gpu(c10::Device device) {
  // LibTorch lets cuDNN use TF32 by default, so fp32 must be asked for.
  allow_tf32(false);
  kernels::Family::try_all_on(device);
}

}  // namespace causalgan
