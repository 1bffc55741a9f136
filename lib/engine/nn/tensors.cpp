#include "causalgan/engine/nn/tensors.h"
#include "causalgan/engine/backend/cpu/work_stealing.h"

#include <ATen/ops/empty.h>

#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>
#include <c10/util/strides.h>
#include <dlfcn.h>
#include <algorithm>

namespace causalgan {
namespace {

/// MKL gets no further threads inside a parallel loop, and its solvers fail unless they know that.
class MklOnOneThread {
 public:
  MklOnOneThread() {
    at::get_num_threads();  // A thread's first call of this resets MKL, so it must come first.
    before_ = set_threads(1);
  }
  MklOnOneThread(const MklOnOneThread&) = delete;
  MklOnOneThread& operator=(const MklOnOneThread&) = delete;
  ~MklOnOneThread() { set_threads(before_); }

 private:
  static int set_threads(int count) {
    static const auto set =
        reinterpret_cast<int (*)(int)>(dlsym(RTLD_DEFAULT, "MKL_Set_Num_Threads_Local"));
    return set != nullptr ? set(count) : 0;
  }

  int before_ = 0;
};

}  // namespace

at::Tensor view_of(const at::Tensor& flat, const Parameter& parameter) {
  const std::vector<std::int64_t>& shape = parameter.shape;
  const std::int64_t start = flat.storage_offset() + parameter.offset;
  return shape.size() == 4 ? flat.as_strided(shape, c10::get_channels_last_strides_2d(shape), start)
                           : flat.as_strided(shape, c10::contiguous_strides(shape), start);
}

at::Tensor to_tensor(std::span<const float> values, at::IntArrayRef shape, at::Device device) {
  const at::Tensor host = at::empty({std::ssize(values)}, at::kFloat);
  std::ranges::copy(values, host.data_ptr<float>());
  return host.view(shape).to(device);
}

at::Tensor copy_of(const at::Tensor& tensor, at::Device device) {
  if (!tensor.defined()) return {};
  return tensor.to(device, tensor.scalar_type(), /*non_blocking=*/false, /*copy=*/true);
}

// at::parallel_for is inline, and runs on one thread unless its caller is built with LibTorch's own
// OpenMP. A TensorIterator's loop is compiled into LibTorch, so it serves to start the threads.
void in_parallel(std::int64_t count, c10::function_ref<void(std::int64_t, std::int64_t)> work) {
  if (WorkStealing::share(count, work)) return;
  if (count < 2 || at::get_num_threads() == 1) return work(0, count);
  const at::Tensor items = at::empty({count}, at::kByte);
  const auto* first = static_cast<const char*>(items.data_ptr());
  at::TensorIterator::borrowing_nullary_op(items).for_each(
      [&](char** data, const std::int64_t* /*strides*/, std::int64_t size, std::int64_t lines) {
        const MklOnOneThread alone;
        work(data[0] - first, data[0] - first + size * lines);
      },
      /*grain_size=*/1);
}

std::vector<float> values_of(const at::Tensor& tensor) {
  if (!tensor.defined()) return {};
  const at::Tensor host = tensor.cpu().contiguous();
  const std::span<const float> values = floats_of(host);
  return {values.begin(), values.end()};
}

}  // namespace causalgan
