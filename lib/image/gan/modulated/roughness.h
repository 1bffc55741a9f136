#pragma once

#include <ATen/core/Tensor.h>

namespace causalgan {

/// The derivative of an absolute value whose corner is rounded within `corner` of zero, where the
/// function is x^2 / (2 corner).
at::Tensor soft_sign(const at::Tensor& x, double corner);

/// The gradient of the images' *roughness*, which is the sum of those rounded absolute values over
/// the differences between neighbouring pixels.
at::Tensor roughness_gradient(const at::Tensor& images, double corner);

}  // namespace causalgan
