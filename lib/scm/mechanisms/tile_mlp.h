#pragma once

#include <vector>

#include "causalgan/scm/mechanisms/kernels.h"
#include "causalgan/scm/mechanisms/model.h"

namespace causalgan {

/// One *term* of a layer's gradient, kept as two factors. For row r, the weight's gradient is
/// delta[., r] input[., r]^T. If the term `reaches_bias`, the bias's gradient is delta[., r].
struct TileTerm {
  Lines* delta;
  Lines* input;
  bool reaches_bias;
};

/// An MLP's passes over one tile, in buffers that are allocated once.
/// `weights` and `sums` are flat buffers in the MLP's layout.
class TileMlp {
 public:
  explicit TileMlp(const Mlp& mlp);

  Lines& input() { return activations_.front(); }
  Lines& output() { return activations_.back(); }
  const Lines& output() const { return activations_.back(); }
  Lines& input_gradient() { return deltas_.front(); }
  Lines& output_gradient() { return deltas_.back(); }

  /// Computes output() from input().
  void forward(const float* weights, int rows);

  /// After `forward`: carries output_gradient() back through the layers, which gives each one's
  /// term.
  void backward(const float* weights, int rows) { propagate_back(weights, 1, rows); }

  /// After `forward`: does what `backward` does, and also computes input_gradient().
  void differentiate(const float* weights, int rows);

  /// After `backward` or `differentiate`: adds the weights' gradient to `sums`.
  void add_gradient(float* sums, int rows) const;

  /// After `differentiate`: adds to `sums` the weights' gradient of a penalty on input_gradient().
  /// The caller puts u_0, the penalty's derivative by input_gradient(), into input().
  ///
  /// The MLP is piecewise linear, so this needs no second derivative. With d_l the signal that
  /// `differentiate` left at layer l and u_l = slope_l * (W_l u_(l-1)), the gradient is
  /// d_l u_(l-1)^T for W_l, and zero for the biases.
  void add_penalty_gradient(const float* weights, float* sums, int rows);
  /// The first half of `add_penalty_gradient`. It computes each layer's penalty term, and adds
  /// nothing.
  void push_tangents(const float* weights, int rows);

  // A layer's terms. They point to buffers that never move, so a caller may keep them.
  TileTerm term(std::size_t layer) { return {&deltas_[layer + 1], &activations_[layer], true}; }
  TileTerm penalty_term(std::size_t layer) {
    return {&deltas_[layer + 1], layer == 0 ? &input() : &tangents_[layer - 1], false};
  }

 private:
  void propagate_back(const float* weights, std::size_t down_to, int rows);

  const Mlp* mlp_;
  std::vector<Lines> activations_;  // [l] enters layer l
  std::vector<Lines> deltas_;       // [l + 1] is the gradient at layer l's output, before its ReLU
  std::vector<Lines> tangents_;     // u_1, u_2, ...
};

}  // namespace causalgan
