#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "causalgan/data/tables/schema.h"
#include "causalgan/image/gan/options.h"

namespace causalgan {

/// A smaller gradient counts as 0. A labeler that is sure of itself would send slow subnormal
/// numbers through its backward pass.
inline constexpr double kNegligibleGradient = 1e-12;

/// A loss summed over rows, and its gradient by the network's output.
struct LossAndGradient {
  at::Tensor loss;
  at::Tensor gradient;
};

/// The values, [rows, nodes], that a labeler's outputs, [rows, features], stand for.
std::vector<float> likeliest_values(const Schema& schema, const at::Tensor& outputs);

/// How badly a labeler reads labels: the mean, over the nodes that condition the image, of a
/// loss of the chosen kind for binary ones, a cross-entropy for categorical ones, and Huber's loss
/// for continuous ones.
class LabelLoss {
 public:
  /// Balances the levels as they occur in `values`, [rows, nodes]. A level need not occur.
  /// Without values, all levels weigh the same. `swapped` counts as `cross_entropy` here.
  LabelLoss(Schema schema, std::span<const float> values,
            LabelLossKind kind = LabelLossKind::cross_entropy);

  /// [rows, 2, features] on the CPU: what each output should predict, and its weight.
  at::Tensor targets(std::span<const float> values) const;

  /// `outputs` is [rows, features]. Each row counts `row_weight` times.
  LossAndGradient operator()(const at::Tensor& outputs, const at::Tensor& targets,
                             float row_weight) const;
  /// As the call operator, except that the loss is not summed, and so is [rows, features] too.
  LossAndGradient by_output(const at::Tensor& outputs, const at::Tensor& targets,
                            float row_weight) const;

 private:
  Schema schema_;
  LabelLossKind kind_;
  std::vector<int> offsets_;
  std::vector<std::vector<float>> level_weights_;
};

}  // namespace causalgan
