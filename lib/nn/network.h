#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <optional>
#include <vector>

#include "nn/layout.h"
#include "nn/row_gradients.h"

namespace causalgan {

/// What one layer keeps of a forward pass for the backward pass.
using Saved = std::vector<at::Tensor>;

/// What a backward pass is for. It computes nothing else.
struct Wanted {
  at::Tensor sums;     ///< a flat buffer to add the weights' gradient to; undefined for none
  bool input = false;  ///< whether to return the input's gradient
};

/// One step of a network. It holds no weights and no state, so towers share it.
///
/// Layers run their own backward pass and do not use autograd. Each then sees its input and its
/// output's gradient together, which is all that a row's gradient norm is made of.
class Layer {
 public:
  virtual ~Layer() = default;

  /// `weights` is the network's flat buffer. An activation overwrites `input`.
  virtual at::Tensor forward(const at::Tensor& weights, const at::Tensor& input,
                             Saved& saved) const = 0;

  virtual at::Tensor backward(const at::Tensor& weights, const Saved& saved,
                              const at::Tensor& output_gradient, const Wanted& wanted) const = 0;

  /// The output for sampling, in which no row depends on another.
  virtual at::Tensor infer(const at::Tensor& weights, const at::Tensor& input) const;

  /// Stores in `weights` whatever `infer` uses in place of a batch's statistics.
  virtual void calibrate(const at::Tensor& /*weights*/, const at::Tensor& /*input*/) const {}

  virtual bool has_weights() const { return false; }

  /// Hands `rows` each row's gradient of the weights. Layers that couple rows have none.
  virtual void add_row_gradients(const Saved& saved, const at::Tensor& output_gradient,
                                 const at::Tensor& sums, RowGradients& rows) const;

  /// One layer of Network::add_penalty_gradient: adds output_gradient * tangent^T to the weight's
  /// part of `sums`, and returns the tangent at the output. Only piecewise-linear layers have it.
  virtual at::Tensor push_tangent(const at::Tensor& weights, const Saved& saved,
                                  const at::Tensor& tangent, const at::Tensor& output_gradient,
                                  const at::Tensor& sums) const;
};

/// The result of a forward pass, and all that a backward pass needs of it.
struct Pass {
  at::Tensor output;
  at::Tensor weights;
  std::vector<Saved> saved;
};

/// A chain of layers. It treats each row on its own, unless it has BatchNorm or minibatch features.
/// `forward` and the backward passes compute in the weights' type, and return the type that they
/// were given.
class Network {
 public:
  explicit Network(ParameterLayout layout) : layout_(std::move(layout)) {}
  Network() = default;

  void add(std::shared_ptr<const Layer> layer) { layers_.push_back(std::move(layer)); }

  /// Makes the next layer read the `side` of `forward` after its own input, which has `width`
  /// values.
  void add_side_input(std::int64_t width) { side_input_ = {layers_.size(), width}; }

  ParameterLayout& layout() { return layout_; }
  const ParameterLayout& layout() const { return layout_; }

  /// `side` is for a network with a side input, which `infer` and the penalty do not know of.
  Pass forward(const at::Tensor& weights, const at::Tensor& input,
               const at::Tensor& side = {}) const;

  /// The output alone. It keeps no activations.
  at::Tensor infer(const at::Tensor& weights, const at::Tensor& input) const;

  /// Makes `infer` normalise every row as `forward` does those of the batch `input`.
  void calibrate(const at::Tensor& weights, const at::Tensor& input) const;

  /// With `trail`, it also keeps the gradient at each layer's output there.
  at::Tensor backward(const Pass& pass, const at::Tensor& output_gradient, const Wanted& wanted,
                      std::vector<at::Tensor>* trail = nullptr) const;

  /// A backward pass that hands `rows` each row's gradient of the weights, bound for `sums`.
  void add_row_gradients(const Pass& pass, at::Tensor gradient, const at::Tensor& sums,
                         RowGradients& rows) const;

  /// Adds to `sums` each row's gradient of the weights, times that row's entry of `row_weights`.
  /// `trail` comes from `backward`, which need not be run again for other row weights.
  void add_weighted_gradient(const Pass& pass, const std::vector<at::Tensor>& trail,
                             const at::Tensor& row_weights, const at::Tensor& sums) const;

  /// Adds to `sums` the weights' gradient of a penalty on the input gradient that `backward`
  /// returned with `trail`. `tangent` is the penalty's derivative by that input gradient.
  ///
  /// For a piecewise-linear network this takes one forward sweep and no second derivative.
  void add_penalty_gradient(const Pass& pass, const std::vector<at::Tensor>& trail,
                            at::Tensor tangent, const at::Tensor& sums) const;

 private:
  struct SideInput {
    std::size_t layer;
    std::int64_t first_column;
  };

  /// The gradient at the output of the layer before `layer`.
  at::Tensor step_back(const Pass& pass, std::size_t layer, const at::Tensor& gradient,
                       const Wanted& wanted) const;

  std::optional<SideInput> side_input_;
  ParameterLayout layout_;
  std::vector<std::shared_ptr<const Layer>> layers_;
};

/// Each row of `rows` times its entry of `factors`.
at::Tensor scale_rows(const at::Tensor& rows, const at::Tensor& factors);

}  // namespace causalgan
