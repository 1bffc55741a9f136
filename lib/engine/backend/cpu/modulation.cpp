#include "causalgan/engine/backend/cpu/modulation.h"

#include <ATen/ops/empty_like.h>

#include "causalgan/engine/backend/cpu/row_start.h"
#include "causalgan/engine/backend/cpu/simd.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {

TensorPair cpu_modulation(const at::Tensor& images, const at::Tensor& by, float leak) {
  const at::Tensor x = images.contiguous(at::MemoryFormat::ChannelsLast);
  const at::Tensor amounts = by.contiguous();
  const auto channels = static_cast<int>(x.size(1));
  TensorPair result = {at::empty_like(x, at::MemoryFormat::ChannelsLast),
                       x.new_empty({x.size(0), channels})};
  in_parallel(x.size(0), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t r = begin; r < end; ++r) {
      const float* scales = row_start(amounts, r);
      float* gains = row_start(result[1], r);
      std::transform(scales, scales + channels, gains, [](float scale) { return 1 + scale; });
      modulate_channels({row_start(x, r), gains, x.size(2) * x.size(3), channels, leak},
                        scales + channels, row_start(result[0], r));
    }
  });
  return result;
}

TensorPair cpu_modulation_gradient(const at::Tensor& gradient, const at::Tensor& images,
                                   const at::Tensor& gain, const at::Tensor& output, float leak) {
  const at::Tensor x = images.contiguous(at::MemoryFormat::ChannelsLast);
  const at::Tensor g = gradient.contiguous(at::MemoryFormat::ChannelsLast);
  const at::Tensor y = output.defined() ? output.contiguous(at::MemoryFormat::ChannelsLast) : g;
  const at::Tensor gains = gain.contiguous();
  const auto channels = static_cast<int>(x.size(1));
  TensorPair result = {at::empty_like(x, at::MemoryFormat::ChannelsLast),
                       x.new_empty({x.size(0), 2 * channels})};
  in_parallel(x.size(0), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t r = begin; r < end; ++r) {
      modulate_channels_backward(
          {row_start(x, r), row_start(gains, r), x.size(2) * x.size(3), channels, leak},
          row_start(y, r), row_start(g, r), row_start(result[0], r), row_start(result[1], r));
    }
  });
  return result;
}

}  // namespace causalgan
