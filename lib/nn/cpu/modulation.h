#pragma once

#include <ATen/core/Tensor.h>

// The passes of modulation for float32 images on the CPU. Each reads its images once, where
// LibTorch's operations would write a product and then read it again.
namespace causalgan {

/// images * gain + shift, stored channels-last. `gain` and `shift` are [rows, channels], and an
/// undefined `shift` counts as zero.
at::Tensor cpu_modulate(const at::Tensor& images, const at::Tensor& gain, const at::Tensor& shift);

/// The sum of a * b over each image's pixels, [rows, channels].
at::Tensor cpu_channel_dots(const at::Tensor& a, const at::Tensor& b);

}  // namespace causalgan
