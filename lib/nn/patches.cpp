#include "nn/patches.h"
#include <ATen/ops/constant_pad_nd.h>

namespace causalgan {

at::Tensor patches_of(const at::Tensor& images, std::int64_t kernel, std::int64_t stride,
                      std::int64_t padding) {
  const at::Tensor padded =
      at::constant_pad_nd(images.permute({0, 2, 3, 1}), {0, 0, padding, padding, padding, padding});
  return padded.unfold(1, kernel, stride)
      .unfold(2, kernel, stride)
      .permute({0, 1, 2, 4, 5, 3})
      .contiguous()
      .flatten(3)
      .flatten(1, 2);
}

}  // namespace causalgan
