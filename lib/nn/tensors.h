#pragma once

#include <ATen/core/Tensor.h>

#include <c10/util/FunctionRef.h>
#include <span>

#include "nn/layout.h"

namespace causalgan {

/// A parameter's part of a flat buffer, in its own shape. It shares the buffer's memory.
at::Tensor view_of(const at::Tensor& flat, const Parameter& parameter);

/// A copy of `values` on `device`.
at::Tensor to_tensor(std::span<const float> values, at::IntArrayRef shape, at::Device device);

/// A copy on `device`, also if it is there already. An undefined tensor stays so.
at::Tensor copy_of(const at::Tensor& tensor, at::Device device);

/// A copy of a float tensor's elements, from any device. An undefined tensor has none.
std::vector<float> values_of(const at::Tensor& tensor);

/// Shares 0 .. count - 1 out among LibTorch's threads or idle towers, as ranges. No result may
/// depend on where they are cut (see MutualHelp).
void in_parallel(std::int64_t count,
                 c10::function_ref<void(std::int64_t begin, std::int64_t end)> work);

/// Whether the kernels of simd.h can take it. Autograd cannot see through them.
inline bool suits_simd(const at::Tensor& tensor) {
  return tensor.is_cpu() && tensor.scalar_type() == at::kFloat && !tensor.requires_grad();
}

/// The elements of a contiguous float tensor on the CPU.
inline std::span<float> floats_of(const at::Tensor& tensor) {
  return {tensor.data_ptr<float>(), static_cast<std::size_t>(tensor.numel())};
}

/// One of `parts` nearly equal pieces of those elements.
inline std::span<float> part_of(const at::Tensor& tensor, int part, int parts) {
  const auto start = [&](int index) {
    return tensor.data_ptr<float>() + tensor.numel() * index / parts;
  };
  return {start(part), start(part + 1)};
}

}  // namespace causalgan
