#pragma once

#include <ATen/core/Tensor.h>

#include <atomic>
#include <initializer_list>
#include <vector>

#include "causalgan/engine/backend/cuda/any_body.h"

namespace causalgan::kernels {

/// Kernels that do the work of several of LibTorch's operations at once. The code that uses them
/// keeps those operations as its other path, and each device must show that both paths agree:
///
///     const Family kBias("bias with activation", [](at::Device device, at::ScalarType type) {
///       return std::vector{biased(trial_values({3, 4, 5, 5}, device, type))};
///     });
///
///     at::Tensor biased(const at::Tensor& x) {
///       if (!kBias.suits({x})) return at::leaky_relu(x + ...);
///       Launch on(x);
///       on.run(BiasActivation{..., on(x), ...});
///     }
class Family {
 public:
  /// Computes results from fixed inputs, by the code that chooses between the two paths.
  using Trial = std::vector<at::Tensor> (*)(at::Device device, at::ScalarType type);

  /// A family must be a global variable. One that `suits_cpu` is also used on the CPU, where plain
  /// loops beat LibTorch only for small tensors.
  Family(const char* name, Trial trial, bool suits_cpu = false) noexcept;

  /// Whether to use the kernels for these tensors, of which all but the first may be undefined.
  bool suits(std::initializer_list<at::Tensor> tensors) const;

  /// The largest relative difference between the two paths' results on a device.
  double error_on(at::Device device, at::ScalarType type) const;

  const char* name() const { return name_; }

  /// Every family that the program has.
  static std::vector<const Family*> all();

  /// Tries every family on a GPU, unless that has been done, and warns of those that fail. Until
  /// then, and afterwards for those, the device computes with LibTorch alone.
  static void try_all_on(at::Device device);

  /// The error above which a family fails.
  static double limit_for(at::ScalarType type) { return type == at::kFloat ? 1e-4 : 0.04; }

 private:
  const char* name_;
  Trial trial_;
  bool suits_cpu_;
  const Family* previous_;
  mutable std::atomic<std::uint64_t> passed_ = 0;  // a bit for each device
};

/// Switches every fused kernel on or off for the whole process. They start switched on.
void allow_fused(bool allowed);
bool is_fused_allowed();

/// Fixed, irregular values from -1 to 1 for a Trial. Images are channels-last. Each call in a trial
/// gives other values.
at::Tensor trial_values(at::IntArrayRef shape, at::Device device, at::ScalarType type = at::kFloat);

/// Starts kernels in the current stream of a tensor's device.
class Launch {
 public:
  explicit Launch(const at::Tensor& tensor) : device_(tensor.device()) {}

  /// The memory of a tensor, or none for an undefined one. Throws if it is on another device.
  Values operator()(const at::Tensor& tensor) const;

  void run(const AnyBody& body) const;

 private:
  at::Device device_;
};

inline Index index_of(std::int64_t number) {
  return static_cast<Index>(number);
}

}  // namespace causalgan::kernels

namespace causalgan::gpu {

/// Queues a kernel in the device's current stream. It belongs with the functions of
/// engine/backend/gpu.h.
void launch(c10::Device device, const kernels::AnyBody& body);

}  // namespace causalgan::gpu
