#include <ATen/ops/convolution.h>
#include <ATen/ops/convolution_backward.h>
#include "nn/layers.h"
#include "nn/patches.h"
#include "nn/weighted_layer.h"

namespace causalgan {
namespace {

std::int64_t padding_for(std::int64_t kernel) {
  return (kernel - 1) / 2;
}

class Convolution final : public WeightedLayer {
 public:
  Convolution(Parameter weight, Parameter bias, int stride, bool transposed, std::int64_t extra)
      : WeightedLayer(std::move(weight), std::move(bias)),
        stride_(stride),
        transposed_(transposed),
        extra_(extra) {}

  at::Tensor forward(const at::Tensor& weights, const at::Tensor& input,
                     Saved& saved) const override {
    saved = {input};
    return convolve(input, weight(weights), bias(weights));
  }

  at::Tensor backward(const at::Tensor& weights, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& wanted) const override {
    return deliver(gradients(weights, saved[0], output_gradient, mask_of(wanted)), wanted);
  }

  // A transposed convolution's weight gradient is a plain one's, with input and output swapped.
  void add_row_gradients(const Saved& saved, const at::Tensor& output_gradient,
                         const at::Tensor& sums, RowGradients& rows) const override {
    const at::Tensor& small = transposed_ ? saved[0] : output_gradient;
    const at::Tensor& large = transposed_ ? output_gradient : saved[0];
    const std::int64_t kernel = weight_parameter().shape[2];
    rows.add_product(pixels_of(small), patches_of(large, kernel, stride_, padding_for(kernel)),
                     flat_weight(sums));
    rows.add(pixels_of(output_gradient).sum(1), bias(sums));
  }

  at::Tensor push_tangent(const at::Tensor& weights, const Saved& /*saved*/,
                          const at::Tensor& tangent, const at::Tensor& output_gradient,
                          const at::Tensor& sums) const override {
    weight(sums).add_(
        std::get<1>(gradients(weights, tangent, output_gradient, {false, true, false})));
    return convolve(tangent, weight(weights), {});
  }

 private:
  at::Tensor convolve(const at::Tensor& input, const at::Tensor& kernel,
                      const at::Tensor& offset) const {
    const std::int64_t padding = padding_for(kernel.size(2));
    return at::convolution(input, kernel, offset, {stride_, stride_}, {padding, padding},
                           /*dilation=*/{1, 1}, transposed_, {extra_, extra_}, /*groups=*/1);
  }

  Gradients gradients(const at::Tensor& weights, const at::Tensor& input,
                      const at::Tensor& output_gradient, std::array<bool, 3> mask) const {
    const at::Tensor kernel = weight(weights);
    const std::int64_t padding = padding_for(kernel.size(2));
    return at::convolution_backward(output_gradient, input, kernel, bias(weights).sizes(),
                                    {stride_, stride_}, {padding, padding}, /*dilation=*/{1, 1},
                                    transposed_, {extra_, extra_}, /*groups=*/1, mask);
  }

  std::int64_t stride_;
  bool transposed_;
  std::int64_t extra_;  // one more row and column, to reach the side that was halved
};

}  // namespace

void add_convolution(Network& network, const std::string& name, int inputs, int outputs,
                     int kernel) {
  add_weighted<Convolution>(network, name, {outputs, inputs, kernel, kernel}, outputs, /*stride=*/1,
                            /*transposed=*/false, 0);
}

void add_downsample(Network& network, const std::string& name, int inputs, int outputs,
                    int kernel) {
  add_weighted<Convolution>(network, name, {outputs, inputs, kernel, kernel}, outputs, /*stride=*/2,
                            /*transposed=*/false, 0);
}

void add_upsample(Network& network, const std::string& name, int inputs, int outputs, int side,
                  int kernel) {
  add_weighted<Convolution>(network, name, {inputs, outputs, kernel, kernel}, outputs, /*stride=*/2,
                            /*transposed=*/true, (side + kernel) % 2);
}

}  // namespace causalgan
