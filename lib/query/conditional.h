#pragma once

#include "controller/controller.h"
#include "controller/spline.h"
#include "query/constraints.h"

namespace causalgan {

/// A node's distribution given one row's parents. The paper's controller has none.
class Conditional {
 public:
  /// `node` must outlive this.
  Conditional(const Variable& node, std::span<const float> head);

  /// Of a discrete node's levels.
  const std::vector<double>& probabilities() const { return probabilities_; }
  /// The probability of what is allowed, or at a point, the density.
  double mass(const Allowed& allowed) const;
  /// A value from among the allowed ones.
  float draw(const Allowed& allowed, Random& random) const;

  /// What a row that has `observed` here would have had under `other` parents, with the same noise.
  /// A discrete node's noise is not determined, and is drawn from its posterior under Gumbel-max.
  float counterfactual(float observed, const Conditional& other, Random& random) const;

 private:
  /// Where the allowed values' noise lies.
  std::pair<double, double> noise_between(const Allowed& allowed) const;

  const Variable* node_;
  std::vector<double> probabilities_;
  Spline spline_;  // of a continuous node
};

/// One for each row of `values`, [rows, nodes], of which only the node's parents are read.
std::vector<Conditional> conditionals(const Controller& controller, int node,
                                      std::span<const float> values);

}  // namespace causalgan
