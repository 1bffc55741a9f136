#pragma once

#include <ATen/core/Tensor.h>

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

/// The elements of a contiguous float tensor on the CPU.
inline std::span<float> floats_of(const at::Tensor& tensor) {
  return {tensor.data_ptr<float>(), static_cast<std::size_t>(tensor.numel())};
}

}  // namespace causalgan
