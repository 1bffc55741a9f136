#include "nn/layers.h"

#include <ATen/ops/convolution.h>
#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/leaky_relu_backward.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/native_group_norm.h>
#include <ATen/ops/native_group_norm_backward.h>
#include <ATen/ops/tanh_backward.h>

#include <numeric>

#include "nn/tensors.h"

namespace causalgan {
namespace {

/// A layer with a weight and a bias.
class WeightedLayer : public Layer {
 public:
  bool has_weights() const override { return true; }

 protected:
  WeightedLayer(Parameter weight, Parameter bias)
      : weight_(std::move(weight)), bias_(std::move(bias)) {}

  at::Tensor weight(const at::Tensor& flat) const { return view_of(flat, weight_); }
  at::Tensor bias(const at::Tensor& flat) const { return view_of(flat, bias_); }

  /// ATen's backward kernels take a mask of, and return, the gradients of input, weight and bias.
  using Gradients = std::tuple<at::Tensor, at::Tensor, at::Tensor>;

  static std::array<bool, 3> mask_of(const Wanted& wanted) {
    return {wanted.input, wanted.sums.defined(), wanted.sums.defined()};
  }

  at::Tensor deliver(const Gradients& gradients, const Wanted& wanted) const {
    if (wanted.sums.defined()) {
      weight(wanted.sums).add_(std::get<1>(gradients));
      bias(wanted.sums).add_(std::get<2>(gradients));
    }
    return std::get<0>(gradients);
  }

 private:
  Parameter weight_;
  Parameter bias_;
};

void add_product(const at::Tensor& sums, const at::Tensor& left, const at::Tensor& right) {
  if (sums.scalar_type() == left.scalar_type()) {
    sums.addmm_(left, right);
  } else {
    sums.add_(left.mm(right));
  }
}

class Linear final : public WeightedLayer {
 public:
  Linear(Parameter weight, Parameter bias) : WeightedLayer(std::move(weight), std::move(bias)) {}

  at::Tensor forward(const at::Tensor& weights, const at::Tensor& input,
                     Saved& saved) const override {
    saved = {input};
    return at::linear(input, weight(weights), bias(weights));
  }

  at::Tensor backward(const at::Tensor& weights, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& wanted) const override {
    if (wanted.sums.defined()) {
      add_product(weight(wanted.sums), output_gradient.t(), saved[0]);
      bias(wanted.sums).add_(output_gradient.sum(0));
    }
    return wanted.input ? output_gradient.mm(weight(weights)) : at::Tensor();
  }

  at::Tensor push_tangent(const at::Tensor& weights, const Saved& /*saved*/,
                          const at::Tensor& tangent, const at::Tensor& output_gradient,
                          const at::Tensor& sums) const override {
    add_product(weight(sums), output_gradient.t(), tangent);
    return at::linear(tangent, weight(weights));
  }
};

class StridedConvolution final : public WeightedLayer {
 public:
  StridedConvolution(Parameter weight, Parameter bias, bool transposed, std::int64_t extra)
      : WeightedLayer(std::move(weight), std::move(bias)), transposed_(transposed), extra_(extra) {}

  at::Tensor forward(const at::Tensor& weights, const at::Tensor& input,
                     Saved& saved) const override {
    saved = {input};
    return convolve(input, weight(weights), bias(weights));
  }

  at::Tensor backward(const at::Tensor& weights, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& wanted) const override {
    return deliver(gradients(weights, saved[0], output_gradient, mask_of(wanted)), wanted);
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
    return at::convolution(input, kernel, offset, /*stride=*/{2, 2}, /*padding=*/{1, 1},
                           /*dilation=*/{1, 1}, transposed_, {extra_, extra_}, /*groups=*/1);
  }

  Gradients gradients(const at::Tensor& weights, const at::Tensor& input,
                      const at::Tensor& output_gradient, std::array<bool, 3> mask) const {
    return at::convolution_backward(output_gradient, input, weight(weights), bias(weights).sizes(),
                                    /*stride=*/{2, 2}, /*padding=*/{1, 1}, /*dilation=*/{1, 1},
                                    transposed_, {extra_, extra_}, /*groups=*/1, mask);
  }

  bool transposed_;
  std::int64_t extra_;  // one more row and column, for an odd side
};

class GroupNorm final : public WeightedLayer {
 public:
  GroupNorm(Parameter weight, Parameter bias, int groups)
      : WeightedLayer(std::move(weight), std::move(bias)), groups_(groups) {}

  at::Tensor forward(const at::Tensor& weights, const at::Tensor& input,
                     Saved& saved) const override {
    const at::Tensor x = laid_out(input);
    auto [output, mean, inverse_deviation] =
        at::native_group_norm(x, weight(weights), bias(weights), x.size(0), x.size(1),
                              x.size(2) * x.size(3), groups_, /*eps=*/1e-5);
    saved = {x, mean, inverse_deviation};
    return output;
  }

  at::Tensor backward(const at::Tensor& weights, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& wanted) const override {
    const at::Tensor& x = saved[0];
    return deliver(at::native_group_norm_backward(laid_out(output_gradient), x, saved[1], saved[2],
                                                  weight(weights), x.size(0), x.size(1),
                                                  x.size(2) * x.size(3), groups_, mask_of(wanted)),
                   wanted);
  }

 private:
  /// These kernels do not convert their inputs, and only the CPU's take channels-last.
  static at::Tensor laid_out(const at::Tensor& x) {
    return x.contiguous(x.is_cpu() ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous);
  }

  int groups_;
};

class LeakyRelu final : public Layer {
 public:
  explicit LeakyRelu(double slope) : slope_(slope) {}

  at::Tensor forward(const at::Tensor& /*weights*/, const at::Tensor& input,
                     Saved& saved) const override {
    saved = {input};
    return at::leaky_relu_(saved[0], slope_);
  }

  at::Tensor backward(const at::Tensor& /*weights*/, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& /*wanted*/) const override {
    return at::leaky_relu_backward(output_gradient, saved[0], slope_, /*self_is_result=*/true);
  }

  at::Tensor push_tangent(const at::Tensor& weights, const Saved& saved, const at::Tensor& tangent,
                          const at::Tensor& /*output_gradient*/,
                          const at::Tensor& /*sums*/) const override {
    return backward(weights, saved, tangent, {});
  }

 private:
  double slope_;
};

class Tanh final : public Layer {
 public:
  at::Tensor forward(const at::Tensor& /*weights*/, const at::Tensor& input,
                     Saved& saved) const override {
    saved = {input};
    return input.tanh_();
  }

  at::Tensor backward(const at::Tensor& /*weights*/, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& /*wanted*/) const override {
    return at::tanh_backward(output_gradient, saved[0]);
  }
};

/// Turns images into vectors or vectors into images, whichever it is given.
class Reshape final : public Layer {
 public:
  Reshape(int channels, int side) : channels_(channels), side_(side) {}

  at::Tensor forward(const at::Tensor& /*weights*/, const at::Tensor& input,
                     Saved& /*saved*/) const override {
    return turn(input);
  }

  at::Tensor backward(const at::Tensor& /*weights*/, const Saved& /*saved*/,
                      const at::Tensor& output_gradient, const Wanted& /*wanted*/) const override {
    return turn(output_gradient);
  }

  at::Tensor push_tangent(const at::Tensor& /*weights*/, const Saved& /*saved*/,
                          const at::Tensor& tangent, const at::Tensor& /*output_gradient*/,
                          const at::Tensor& /*sums*/) const override {
    return turn(tangent);
  }

 private:
  at::Tensor turn(const at::Tensor& x) const {
    if (x.dim() == 4) return x.permute({0, 2, 3, 1}).flatten(1);
    return x.view({-1, side_, side_, channels_}).permute({0, 3, 1, 2});
  }

  int channels_;
  int side_;
};

/// Adds the weight before the bias, which the order of a call's arguments would not promise.
template <typename Type, typename... Extra>
void add_weighted(Network& network, const std::string& name, std::vector<std::int64_t> shape,
                  int outputs, int fan_in, Extra... extra) {
  Parameter weight = network.layout().add_scaled(name + ".weight", std::move(shape), fan_in);
  Parameter bias = network.layout().add_scaled(name + ".bias", {outputs}, fan_in);
  network.add(std::make_shared<Type>(std::move(weight), std::move(bias), extra...));
}

}  // namespace

void add_linear(Network& network, const std::string& name, int inputs, int outputs) {
  add_weighted<Linear>(network, name, {outputs, inputs}, outputs, inputs);
}

void add_downsample(Network& network, const std::string& name, int inputs, int outputs) {
  add_weighted<StridedConvolution>(network, name, {outputs, inputs, 4, 4}, outputs, 16 * inputs,
                                   /*transposed=*/false, 0);
}

void add_upsample(Network& network, const std::string& name, int inputs, int outputs, int side) {
  add_weighted<StridedConvolution>(network, name, {inputs, outputs, 4, 4}, outputs, 16 * outputs,
                                   /*transposed=*/true, side % 2);
}

void add_group_norm(Network& network, const std::string& name, int channels) {
  Parameter weight = network.layout().add(name + ".weight", {channels}, 1, 0);
  Parameter bias = network.layout().add(name + ".bias", {channels}, 0, 0);
  // Smaller groups would erase most of what the channels say about the image as a whole.
  int groups = std::gcd(channels, 8);
  while (groups > 1 && channels / groups < 4) groups /= 2;
  network.add(std::make_shared<GroupNorm>(std::move(weight), std::move(bias), groups));
}

void add_leaky_relu(Network& network, double slope) {
  network.add(std::make_shared<LeakyRelu>(slope));
}

void add_tanh(Network& network) {
  network.add(std::make_shared<Tanh>());
}

void add_flatten(Network& network, int channels, int side) {
  network.add(std::make_shared<Reshape>(channels, side));
}

void add_unflatten(Network& network, int channels, int side) {
  network.add(std::make_shared<Reshape>(channels, side));
}

}  // namespace causalgan
