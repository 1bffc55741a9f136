#pragma once

#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/core/Tensor.h>

#include <c10/util/FunctionRef.h>
#include <span>

#include "causalgan/engine/nn/layout.h"

namespace causalgan {

/// A parameter's part of a flat buffer, in its own shape. It shares the buffer's memory.
at::Tensor view_of(const at::Tensor& flat, const Parameter& parameter);

/// The same part as a flat array.
inline at::Tensor values_in(const at::Tensor& flat, const Parameter& parameter) {
  return flat.narrow(0, parameter.offset, parameter.size);
}

/// While one of these exists, its thread's operations skip autograd's records of views and of
/// changes in place. For a tower's small tensors, those cost more than many of the operations do.
using WithoutAutograd = at::AutoDispatchBelowADInplaceOrView;

/// A copy of `values` on `device`.
at::Tensor to_tensor(std::span<const float> values, at::IntArrayRef shape, at::Device device);

/// A copy on `device`, even if the tensor is already there. An undefined tensor stays undefined.
at::Tensor copy_of(const at::Tensor& tensor, at::Device device);

/// A copy of a float tensor's elements, from any device. An undefined tensor has none.
std::vector<float> values_of(const at::Tensor& tensor);

/// Cuts 0 .. count - 1 into ranges, and runs `work` on them in LibTorch's threads or in idle
/// towers. No result may depend on where the ranges are cut (see WorkStealing).
void in_parallel(std::int64_t count,
                 c10::function_ref<void(std::int64_t begin, std::int64_t end)> work);

/// Whether the kernels of engine/backend/cpu/simd.h can take this tensor. Autograd cannot
/// differentiate them, so a tensor that requires a gradient does not qualify.
inline bool suits_simd(const at::Tensor& tensor) {
  return tensor.is_cpu() && tensor.scalar_type() == at::kFloat && !tensor.requires_grad();
}

/// The elements of a contiguous float tensor on the CPU.
inline std::span<float> floats_of(const at::Tensor& tensor) {
  TORCH_CHECK(tensor.is_cpu(), "the host cannot read a tensor that is on ", tensor.device());
  return {tensor.data_ptr<float>(), static_cast<std::size_t>(tensor.numel())};
}

/// Cuts the elements of such a tensor into `parts` nearly equal pieces, and returns piece `part`.
inline std::span<float> part_of(const at::Tensor& tensor, int part, int parts) {
  const auto start = [&](int index) {
    return tensor.data_ptr<float>() + tensor.numel() * index / parts;
  };
  return {start(part), start(part + 1)};
}

}  // namespace causalgan
