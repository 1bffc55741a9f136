#include "causalgan/engine/backend/cpu/group_norm.h"
#include <ATen/ops/empty_like.h>
#include <cmath>
#include <numeric>
#include "causalgan/engine/backend/cpu/row_start.h"
#include "causalgan/engine/backend/cpu/simd.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

/// Replaces each channel's sum with the sum of its group of `size` channels, divided by `count`.
void average_in_groups(std::vector<float>& sums, std::ptrdiff_t size, std::int64_t count) {
  for (auto group = sums.begin(); group != sums.end(); group += size) {
    std::fill_n(group, size,
                std::accumulate(group, group + size, 0.0F) / static_cast<float>(count));
  }
}

}  // namespace

ThreeTensors cpu_group_norm(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                            int groups, float epsilon) {
  const auto channels = static_cast<int>(x.size(1));
  const int size = channels / groups;
  const std::int64_t pixels = x.size(2) * x.size(3);
  const at::Tensor output = at::empty_like(x);
  const at::Tensor means = x.new_empty({x.size(0), groups});
  const at::Tensor inverses = at::empty_like(means);
  const float* gain = weight.data_ptr<float>();
  const float* offset = bias.data_ptr<float>();
  in_parallel(x.size(0), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t r = begin; r < end; ++r) {
      const float* in = row_start(x, r);
      std::vector<float> mean(channels);
      add_channel_sums(in, pixels, channels, mean.data());
      average_in_groups(mean, size, size * pixels);
      std::vector<float> variance(channels);
      add_channel_products(in, mean.data(), in, mean.data(), pixels, channels, variance.data());
      average_in_groups(variance, size, size * pixels);

      std::vector<float> scale(channels);
      std::vector<float> shift(channels);
      float* row_means = row_start(means, r);
      float* row_inverses = row_start(inverses, r);
      for (int c = 0; c < channels; ++c) {
        row_means[c / size] = mean[c];
        row_inverses[c / size] = 1 / std::sqrt(variance[c] + epsilon);
        scale[c] = gain[c] * row_inverses[c / size];
        shift[c] = offset[c] - mean[c] * scale[c];
      }
      mix_channels(in, scale.data(), nullptr, nullptr, shift.data(), pixels, channels,
                   row_start(output, r));
    }
  });
  return {output, means, inverses};
}

// With n = (x - mean) / deviation and h = weight * gradient, and means over a group:
// the gradient of x is (h - mean(h) - n mean(h n)) / deviation.
ThreeTensors cpu_group_norm_backward(const at::Tensor& gradient, const at::Tensor& x,
                                     const at::Tensor& mean, const at::Tensor& inverse_deviation,
                                     const at::Tensor& weight) {
  const auto channels = static_cast<int>(x.size(1));
  const std::int64_t size = channels / mean.size(1);
  const std::int64_t pixels = x.size(2) * x.size(3);
  const at::Tensor by_input = at::empty_like(x);
  const at::Tensor by_weight = x.new_zeros({x.size(0), channels});
  const at::Tensor by_bias = x.new_zeros({x.size(0), channels});
  const at::Tensor centres = mean.repeat_interleave(size, 1);
  const at::Tensor inverses = inverse_deviation.repeat_interleave(size, 1);
  const float* gain = weight.data_ptr<float>();
  const std::vector<float> zeros(channels);
  in_parallel(x.size(0), [&](std::int64_t begin, std::int64_t end) {
    std::vector<float> of_gradient(channels);
    std::vector<float> of_x(channels);
    std::vector<float> shift(channels);
    for (std::int64_t r = begin; r < end; ++r) {
      const float* centre = row_start(centres, r);
      const float* inverse = row_start(inverses, r);
      float* sums = row_start(by_bias, r);
      float* products = row_start(by_weight, r);
      add_channel_sums(row_start(gradient, r), pixels, channels, sums);
      add_channel_products(row_start(x, r), centre, row_start(gradient, r), zeros.data(), pixels,
                           channels, products);
      for (int c = 0; c < channels; ++c) {
        products[c] *= inverse[c];
        of_gradient[c] = gain[c] * inverse[c];
        of_x[c] = -of_gradient[c] * inverse[c] * products[c];
        shift[c] = -of_gradient[c] * sums[c];
      }
      average_in_groups(of_x, size, size * pixels);
      average_in_groups(shift, size, size * pixels);
      for (int c = 0; c < channels; ++c) shift[c] -= of_x[c] * centre[c];
      mix_channels(row_start(x, r), of_x.data(), row_start(gradient, r), of_gradient.data(),
                   shift.data(), pixels, channels, row_start(by_input, r));
    }
  });
  return {by_input, by_weight.sum(0), by_bias.sum(0)};
}

}  // namespace causalgan
