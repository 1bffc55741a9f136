#pragma once

#include <ATen/core/Tensor.h>

namespace causalgan {

/// A convolution from *large* images to *small* ones, in float32 on the CPU. Its three passes also
/// serve a transposed convolution, whose forward pass is `spread`.
///
/// Images are [rows, channels, height, width], and come out channels-last. Weights are contiguous,
/// [small channels, kernel, kernel, large channels]. A bias may be null.
///
/// LibTorch's convolution spends most of its time outside the products at these sizes. This one
/// copies a few images into a padded buffer that stays in the cache, and its products read and
/// write that buffer directly.
struct CpuConvolution {
  /// The forward pass, in which each small pixel gathers a patch of a large image.
  at::Tensor gather(const at::Tensor& large, const float* weights, const float* bias) const;
  /// The transpose of `gather`, in which each small pixel is spread over a patch.
  at::Tensor spread(const at::Tensor& small, const float* weights, const float* bias) const;
  void add_weight_gradient(const at::Tensor& large, const at::Tensor& small, float* sums) const;
  /// The weights' gradient for each row on its own, as [rows, values of a patch, small channels].
  at::Tensor turned_row_gradients(const at::Tensor& large, const at::Tensor& small) const;
  /// What `patches_of` gives for this convolution.
  at::Tensor patches(const at::Tensor& large) const;

  int kernel;
  int stride;
  int padding;
  int large_side;
  int large_channels;
  int small_side;
  int small_channels;
  // The sides above are the widths. These heights differ from them only for rectangles.
  int large_height = large_side;
  int small_height = small_side;
};

}  // namespace causalgan
