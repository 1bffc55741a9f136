#include "causalgan/engine/nn/patches.h"
#include <ATen/ops/constant_pad_nd.h>
#include "causalgan/engine/backend/cpu/simd.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {

at::Tensor channel_sums(const at::Tensor& images) {
  if (!suits_simd(images)) return images.sum({2, 3});
  const at::Tensor x = pixels_of(images).contiguous();
  at::Tensor sums = x.new_zeros({x.size(0), x.size(2)});
  for (std::int64_t r = 0; r < x.size(0); ++r) {
    add_channel_sums(x.data_ptr<float>() + r * x.size(1) * x.size(2), x.size(1),
                     static_cast<int>(x.size(2)), sums.data_ptr<float>() + r * x.size(2));
  }
  return sums;
}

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
