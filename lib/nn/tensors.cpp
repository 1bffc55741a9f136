#include "nn/tensors.h"

#include <ATen/ops/empty.h>

#include <algorithm>

namespace causalgan {

at::Tensor view_of(const at::Tensor& flat, const Parameter& parameter) {
  const at::Tensor part = flat.narrow(0, parameter.offset, parameter.size);
  const std::vector<std::int64_t>& shape = parameter.shape;
  if (shape.size() != 4) return part.view(shape);
  return part.view({shape[0], shape[2], shape[3], shape[1]}).permute({0, 3, 1, 2});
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

std::vector<float> values_of(const at::Tensor& tensor) {
  if (!tensor.defined()) return {};
  const at::Tensor host = tensor.cpu().contiguous();
  const std::span<const float> values = floats_of(host);
  return {values.begin(), values.end()};
}

}  // namespace causalgan
