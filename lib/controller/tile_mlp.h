#pragma once

#include <vector>

#include "controller/kernels.h"
#include "controller/model.h"

namespace causalgan {

/// An MLP's passes over one tile, in buffers that are allocated once.
/// `weights` and `sums` are flat buffers in the MLP's layout.
class TileMlp {
 public:
  explicit TileMlp(const Mlp& mlp);

  Lines& input() { return activations_.front(); }
  const Lines& output() const { return activations_.back(); }
  Lines& input_gradient() { return deltas_.front(); }
  Lines& output_gradient() { return deltas_.back(); }

  /// From input() to output().
  void forward(const float* weights, int rows);

  /// After `forward`: adds the weights' gradient, given output_gradient(), to `sums`.
  void add_gradient(const float* weights, float* sums, int rows);

  /// After `forward`: from output_gradient() to input_gradient().
  void differentiate(const float* weights, int rows);

  /// After `differentiate`: as `add_gradient`, without another backward pass.
  void add_differentiated_gradient(float* sums, int rows) const;

  /// After `differentiate`: adds to `sums` the weights' gradient of a penalty on input_gradient().
  /// The caller puts u_0, the penalty's derivative by input_gradient(), into input().
  ///
  /// The MLP is piecewise linear, so this needs no second derivative. With d_l the signal that
  /// `differentiate` left at layer l and u_l = slope_l * (W_l u_(l-1)), the gradient is
  /// d_l u_(l-1)^T for W_l, and zero for the biases.
  void add_penalty_gradient(const float* weights, float* sums, int rows);

 private:
  void propagate_back(const float* weights, std::size_t down_to, int rows);

  const Mlp* mlp_;
  std::vector<Lines> activations_;  // [l] enters layer l
  std::vector<Lines> deltas_;       // [l + 1] is the gradient at layer l's output, before its ReLU
  std::vector<Lines> tangents_;     // u_1, u_2, ...
};

}  // namespace causalgan
