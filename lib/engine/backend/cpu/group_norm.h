#pragma once

#include <ATen/core/Tensor.h>
#include <tuple>

// A replacement for LibTorch's native_group_norm, which is slow for channels-last float32 images on
// the CPU.

namespace causalgan {

using ThreeTensors = std::tuple<at::Tensor, at::Tensor, at::Tensor>;

/// The output, and each group's mean and 1 / deviation, [rows, groups].
ThreeTensors cpu_group_norm(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                            int groups, float epsilon);

/// The gradients of x, of the weight and of the bias.
ThreeTensors cpu_group_norm_backward(const at::Tensor& gradient, const at::Tensor& x,
                                     const at::Tensor& mean, const at::Tensor& inverse_deviation,
                                     const at::Tensor& weight);

}  // namespace causalgan
