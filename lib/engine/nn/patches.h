#pragma once

#include <ATen/core/Tensor.h>

namespace causalgan {

/// Images as [rows, pixels, channels]. Channels-last ones are not copied.
inline at::Tensor pixels_of(const at::Tensor& images) {
  return images.permute({0, 2, 3, 1}).flatten(1, 2);
}

/// Each image's sum over its pixels, [rows, channels].
at::Tensor channel_sums(const at::Tensor& images);

/// What a convolution sees of images at each of its places: [rows, places, kernel * kernel *
/// channels], in the order in which its weights are stored.
at::Tensor patches_of(const at::Tensor& images, std::int64_t kernel, std::int64_t stride,
                      std::int64_t padding);

}  // namespace causalgan
