#include "nn/cpu/modulation.h"

#include <ATen/ops/empty_like.h>

#include "nn/cpu/row_start.h"
#include "nn/cpu/simd.h"
#include "nn/tensors.h"

namespace causalgan {

at::Tensor cpu_modulate(const at::Tensor& images, const at::Tensor& gain, const at::Tensor& shift) {
  const at::Tensor x = images.contiguous(at::MemoryFormat::ChannelsLast);
  const at::Tensor gains = gain.contiguous();
  const at::Tensor shifts = shift.defined() ? shift.contiguous() : gain.new_zeros(gain.sizes());
  at::Tensor output = at::empty_like(x, at::MemoryFormat::ChannelsLast);
  const auto channels = static_cast<int>(x.size(1));
  const std::int64_t pixels = x.size(2) * x.size(3);
  in_parallel(x.size(0), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t r = begin; r < end; ++r) {
      mix_channels(row_start(x, r), row_start(gains, r), nullptr, nullptr, row_start(shifts, r),
                   pixels, channels, row_start(output, r));
    }
  });
  return output;
}

at::Tensor cpu_channel_dots(const at::Tensor& a, const at::Tensor& b) {
  const at::Tensor x = a.contiguous(at::MemoryFormat::ChannelsLast);
  const at::Tensor y = b.contiguous(at::MemoryFormat::ChannelsLast);
  const auto channels = static_cast<int>(x.size(1));
  const std::int64_t pixels = x.size(2) * x.size(3);
  const std::vector<float> zeros(channels);
  at::Tensor dots = x.new_zeros({x.size(0), channels});
  in_parallel(x.size(0), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t r = begin; r < end; ++r) {
      add_channel_products(row_start(x, r), zeros.data(), row_start(y, r), zeros.data(), pixels,
                           channels, row_start(dots, r));
    }
  });
  return dots;
}

}  // namespace causalgan
