#pragma once

#include "causalgan/scm/mechanisms/scm.h"
#include "causalgan/scm/mechanisms/spline.h"
#include "causalgan/scm/query/constraints.h"

namespace causalgan {

class Mixture;

/// A node's distribution given its parents' values in one row. The paper WGAN has no such
/// explicit distributions.
class Conditional {
 public:
  /// `head` is the output of the node's mechanism for the row. `node` must outlive this object.
  Conditional(const Variable& node, std::span<const float> head);
  /// The distribution of a continuous node whose head is `mixture`.
  Conditional(const Variable& node, std::shared_ptr<const Mixture> mixture,
              std::span<const double> head);

  /// The distribution that picks one of `parts`, which it takes over, in proportion to `weights`.
  static Conditional blend(std::span<Conditional> parts, std::span<const double> weights);

  /// Returns the probability of each level of a discrete node.
  const std::vector<double>& probabilities() const { return probabilities_; }
  /// Returns the probability of the allowed values, or the density if only one point of a
  /// continuous node is allowed, and that point has no probability.
  double mass(const Allowed& allowed) const;
  /// Returns the probability of one value, or its density if it has none.
  double likelihood(float value) const;
  /// Returns the mean of a continuous node that is no blend.
  double mean() const;
  /// Turns two uniform values into a draw. `choice` picks among the distribution's components, if
  /// it has several, and the draw grows with `uniform`.
  float quantile(double uniform, double choice) const;
  /// Draws a value from this distribution, restricted to the allowed values.
  float draw(const Allowed& allowed, Random& random) const;

  /// Returns the value that a row with the value `observed` would have had with the same noise, if
  /// its parents had given it the distribution `other`. The observed level does not determine a
  /// discrete node's noise, so that noise is drawn from its posterior under the Gumbel-max model.
  float counterfactual(float observed, const Conditional& other, Random& random) const;

 private:
  /// Returns the interval of noise that gives a continuous node its allowed values.
  std::pair<double, double> noise_between(const Allowed& allowed) const;

  /// The probability that a continuous node is at most `value`, or if `is_strict`, below it.
  double share_up_to(float value, bool is_strict) const;
  /// The part of a blend that a uniform value picks. It rescales `uniform` to be uniform again.
  const Conditional& part_at(double& uniform) const;

  struct Blend;

  const Variable* node_;
  std::shared_ptr<const Blend>
      blend_;                          // If a continuous node has one, it replaces all of the rest.
  std::vector<double> probabilities_;  // Or with a mixture, the outputs of its head.
  Spline spline_;                      // Maps noise to values, for other continuous nodes.
  std::shared_ptr<const Mixture> mixture_;
};

/// Returns the node's distribution for each row of `values`, [rows, nodes]. Only the values of the
/// node's parents are read.
std::vector<Conditional> conditionals(const Scm& scm, int node, std::span<const float> values);

}  // namespace causalgan
