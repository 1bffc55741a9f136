#pragma once

#include <array>
#include <numbers>
#include <tuple>

#include "causalgan/engine/nn/layers.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {

/// A layer with a weight and a bias. A bias of size 0 means that the layer has none.
class WeightedLayer : public Layer {
 public:
  bool has_weights() const override { return true; }

 protected:
  WeightedLayer(Parameter weight, Parameter bias)
      : weight_(std::move(weight)), bias_(std::move(bias)) {}

  at::Tensor weight(const at::Tensor& flat) const { return view_of(flat, weight_); }
  /// Undefined if the layer has no bias.
  at::Tensor bias(const at::Tensor& flat) const {
    return has_bias() ? view_of(flat, bias_) : at::Tensor();
  }
  bool has_bias() const { return bias_.size > 0; }

  /// The weight as a one-dimensional tensor, in the order in which it is stored.
  at::Tensor flat_weight(const at::Tensor& flat) const { return values_in(flat, weight_); }
  const Parameter& weight_parameter() const { return weight_; }
  /// The names of the weight, and of the bias if there is one.
  std::vector<std::string> parameter_names() const {
    return has_bias() ? std::vector{weight_.name, bias_.name} : std::vector{weight_.name};
  }

  /// ATen's backward kernels return the gradients of the input, the weight and the bias. They take
  /// a mask that says which of the three to compute.
  using Gradients = std::tuple<at::Tensor, at::Tensor, at::Tensor>;

  static std::array<bool, 3> mask_of(const Wanted& wanted) {
    return {wanted.input, wanted.sums.defined(), wanted.sums.defined()};
  }

  at::Tensor deliver(const Gradients& gradients, const Wanted& wanted) const {
    if (wanted.sums.defined()) {
      weight(wanted.sums).add_(std::get<1>(gradients));
      if (has_bias()) bias(wanted.sums).add_(std::get<2>(gradients));
    }
    return std::get<0>(gradients);
  }

 private:
  Parameter weight_;
  Parameter bias_;
};

/// Appends a `Type`, which is built from a weight of `shape`, a bias of `outputs`, and `extra`.
/// Without a bias, it is given an empty Parameter for one.
template <typename Type, typename... Extra>
void add_weighted(Network& network, const std::string& name, std::vector<std::int64_t> shape,
                  int outputs, LayerOptions options, Extra... extra) {
  ParameterLayout& layout = network.layout();
  layout.align();
  const bool has_own_start = options.starts_at_zero || options.deviation > 0;
  const auto spread =
      static_cast<float>(options.starts_at_zero ? 0 : std::numbers::sqrt3 * options.deviation);
  Parameter weight = options.starts_smooth
                         ? layout.add_smooth(name + ".weight", std::move(shape), spread)
                     : has_own_start ? layout.add(name + ".weight", std::move(shape), 0, spread)
                                     : layout.add_weight(name, std::move(shape));
  Parameter bias;
  if (options.bias)
    bias = has_own_start ? layout.add(name + ".bias", {outputs}, 0, 0)
                         : layout.add_bias(name, outputs, weight);
  network.add(std::make_shared<Type>(std::move(weight), std::move(bias), extra...));
}

}  // namespace causalgan
