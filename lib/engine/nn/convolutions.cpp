#include <ATen/ops/convolution.h>
#include <ATen/ops/convolution_backward.h>
#include "causalgan/engine/backend/cpu/convolution.h"
#include "causalgan/engine/backend/cpu/row_start.h"
#include "causalgan/engine/backend/cpu/simd.h"
#include "causalgan/engine/backend/cpu/winograd.h"
#include "causalgan/engine/nn/description.h"
#include "causalgan/engine/nn/fused_layers.h"
#include "causalgan/engine/nn/layers.h"
#include "causalgan/engine/nn/patches.h"
#include "causalgan/engine/nn/weighted_layer.h"

namespace causalgan {
namespace {

std::int64_t padding_for(std::int64_t kernel) {
  return (kernel - 1) / 2;
}

/// Each row is summed on its own first, because one long sum would lose precision.
void add_bias_gradient(const at::Tensor& output_gradient, const at::Tensor& sums) {
  const at::Tensor x = output_gradient.contiguous(at::MemoryFormat::ChannelsLast);
  for (std::int64_t r = 0; r < x.size(0); ++r) {
    add_channel_sums(row_start(x, r), x.size(2) * x.size(3), static_cast<int>(x.size(1)),
                     sums.data_ptr<float>());
  }
}

class Convolution final : public WeightedLayer {
 public:
  Convolution(Parameter weight, Parameter bias, int stride, bool transposed, Extent extra)
      : WeightedLayer(std::move(weight), std::move(bias)),
        stride_(stride),
        transposed_(transposed),
        extra_(extra) {}

  at::Tensor forward(const at::Tensor& weights, const at::Tensor& input,
                     Saved& saved) const override {
    saved = {input};
    return convolve(input, weights, bias(weights));
  }

  at::Tensor forward_activated(const at::Tensor& weights, const at::Tensor& input, Saved& saved,
                               float leak) const override {
    if (!has_bias() || !fuses_bias(input, bias(weights))) return {};
    saved = {input};
    return fused_bias_activation(convolve(input, weights, {}), bias(weights), leak);
  }

  at::Tensor backward(const at::Tensor& weights, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& wanted) const override {
    if (!suits_simd(output_gradient))
      return backward_in_libtorch(weights, saved[0], output_gradient, wanted);
    if (wanted.sums.defined()) {
      add_weight_gradient(weights, saved[0], output_gradient, wanted.sums);
      if (has_bias()) add_bias_gradient(output_gradient, bias(wanted.sums));
    }
    if (!wanted.input) return {};
    const float* kernel = flat_weight(weights).data_ptr<float>();
    const CpuConvolution cpu = on_cpu(saved[0]);
    return transposed_ ? cpu.gather(output_gradient, kernel, nullptr)
                       : cpu.spread(output_gradient, kernel, nullptr);
  }

  void add_row_gradients(const Saved& saved, const at::Tensor& output_gradient,
                         const at::Tensor& sums, RowGradients& rows) const override {
    const auto [large, small] = large_and_small(saved[0], output_gradient);
    const CpuConvolution cpu = on_cpu(saved[0]);
    const at::Tensor target = flat_weight(sums);
    if (!suits_simd(large)) {
      rows.add_product(pixels_of(small), patches_of(large, cpu.kernel, stride_, cpu.padding),
                       target);
    } else if (RowGradients::forms_directly(small.size(2) * small.size(3), small.size(1),
                                            target.numel() / small.size(1))) {
      rows.add(cpu.turned_row_gradients(large, small).flatten(1),
               target.view({small.size(1), -1}).t());
    } else {
      rows.add_product(pixels_of(small), cpu.patches(large), target);
    }
    if (has_bias()) rows.add(channel_sums(output_gradient), bias(sums));
  }

  at::Tensor push_tangent(const at::Tensor& weights, const Saved& /*saved*/,
                          const at::Tensor& tangent, const at::Tensor& output_gradient,
                          const at::Tensor& sums) const override {
    add_weight_gradient(weights, tangent, output_gradient, sums);
    return convolve(tangent, weights, {});
  }

  Operation describe() const override {
    return {transposed_ ? "transposed_convolution" : "convolution",
            parameter_names(),
            {static_cast<double>(stride_), 1.0 * extra_.height, 1.0 * extra_.width}};
  }

 private:
  /// A transposed convolution's weight gradient is a plain one's, with input and output swapped.
  std::pair<at::Tensor, at::Tensor> large_and_small(const at::Tensor& input,
                                                    const at::Tensor& output) const {
    return transposed_ ? std::pair(output, input) : std::pair(input, output);
  }

  CpuConvolution on_cpu(const at::Tensor& input) const {
    const auto extent = [&](int i) { return static_cast<int>(weight_parameter().shape[i]); };
    const int kernel = extent(2);
    const auto padding = static_cast<int>(padding_for(kernel));
    const auto stride = static_cast<int>(stride_);
    const auto large = [&](int dimension, int extra) {
      const auto side = static_cast<int>(input.size(dimension));
      return transposed_ ? (side - 1) * stride - 2 * padding + kernel + extra : side;
    };
    const auto small = [&](int side) { return (side + 2 * padding - kernel) / stride + 1; };
    const int height = large(2, extra_.height);
    const int width = large(3, extra_.width);
    return {kernel,       stride,    padding, width,        extent(1),
            small(width), extent(0), height,  small(height)};
  }

  at::Tensor convolve(const at::Tensor& input, const at::Tensor& weights,
                      const at::Tensor& offset) const {
    const CpuConvolution cpu = on_cpu(input);
    if (!suits_simd(input) || !suits_simd(weights)) {
      return at::convolution(
          input, weight(weights), offset, {stride_, stride_}, {cpu.padding, cpu.padding},
          /*dilation=*/{1, 1}, transposed_, {extra_.height, extra_.width}, /*groups=*/1);
    }
    const float* kernel = flat_weight(weights).data_ptr<float>();
    const float* start = offset.defined() ? offset.data_ptr<float>() : nullptr;
    return transposed_ ? cpu.spread(input, kernel, start) : cpu.gather(input, kernel, start);
  }

  void add_weight_gradient(const at::Tensor& weights, const at::Tensor& input,
                           const at::Tensor& output_gradient, const at::Tensor& sums) const {
    if (suits_simd(output_gradient)) {
      const auto [large, small] = large_and_small(input, output_gradient);
      on_cpu(input).add_weight_gradient(large, small, flat_weight(sums).data_ptr<float>());
    } else {
      add_to_sums(weight(sums),
                  std::get<1>(gradients(weights, input, output_gradient, {false, true, false})));
    }
  }

  at::Tensor backward_in_libtorch(const at::Tensor& weights, const at::Tensor& input,
                                  const at::Tensor& output_gradient, const Wanted& wanted) const {
    std::array<bool, 3> mask = mask_of(wanted);
    at::Tensor by_bias = wanted.channel_sums;
    if (mask[2] && has_bias() && !by_bias.defined())
      by_bias = fused_activation_gradient(output_gradient, {}, 1)[1];
    mask[2] = mask[2] && !by_bias.defined();
    const auto [by_input, by_weight, summed] = gradients(weights, input, output_gradient, mask);
    if (!wanted.sums.defined()) return by_input;
    add_to_sums(weight(wanted.sums), by_weight);
    if (has_bias()) add_to_sums(bias(wanted.sums), mask[2] ? summed : by_bias);
    return by_input;
  }

  Gradients gradients(const at::Tensor& weights, const at::Tensor& input,
                      const at::Tensor& output_gradient, std::array<bool, 3> mask) const {
    const at::Tensor kernel = weight(weights);
    const std::int64_t padding = padding_for(kernel.size(2));
    mask[2] = mask[2] && has_bias();
    return at::convolution_backward(output_gradient, input, kernel, {output_gradient.size(1)},
                                    {stride_, stride_}, {padding, padding}, /*dilation=*/{1, 1},
                                    transposed_, {extra_.height, extra_.width}, /*groups=*/1, mask);
  }

  std::int64_t stride_;
  bool transposed_;
  /// For each side, 1 if a transposed convolution needs one more pixel to restore what was halved,
  /// and otherwise 0.
  Extent extra_;
};

}  // namespace

void add_convolution(Network& network, const std::string& name, int inputs, int outputs, int kernel,
                     LayerOptions options) {
  add_weighted<Convolution>(network, name, {outputs, inputs, kernel, kernel}, outputs, options,
                            /*stride=*/1, /*transposed=*/false, Extent());
}

void add_downsample(Network& network, const std::string& name, int inputs, int outputs, int kernel,
                    LayerOptions options) {
  add_weighted<Convolution>(network, name, {outputs, inputs, kernel, kernel}, outputs, options,
                            /*stride=*/2, /*transposed=*/false, Extent());
}

void add_upsample(Network& network, const std::string& name, int inputs, int outputs, Extent to,
                  int kernel, LayerOptions options) {
  add_weighted<Convolution>(network, name, {inputs, outputs, kernel, kernel}, outputs, options,
                            /*stride=*/2, /*transposed=*/true,
                            Extent{(to.width + kernel) % 2, (to.height + kernel) % 2});
}

void add_transposed_convolution(Network& network, const std::string& name, int inputs, int outputs,
                                int kernel, LayerOptions options) {
  add_weighted<Convolution>(network, name, {inputs, outputs, kernel, kernel}, outputs, options,
                            /*stride=*/1, /*transposed=*/true, Extent());
}

}  // namespace causalgan
