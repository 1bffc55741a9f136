#pragma once

#include "query/conditional.h"

namespace causalgan {

/// Exact inference on the nodes that decide a query's evidence.
///
/// It goes through them parents first, and keeps the probability of each combination of the values
/// that later nodes still read. So its cost follows the graph's width, not its size.
class Enumeration {
 public:
  /// Nothing if there are too many combinations, if the evidence depends on a continuous node that
  /// is neither set nor seen, or for the paper's controller.
  static std::optional<Enumeration> of(const Controller& controller,
                                       const Constraints& constraints);

  /// The evidence's probability, or with continuous values, its density.
  double mass() const { return mass_; }

  /// Writes values of those nodes, from their posterior, into `row`. One that is only bounded gets
  /// NaN. The mass must be positive.
  void draw(Random random, std::span<float> row) const;

 private:
  /// A way to reach a combination.
  struct Way {
    std::size_t from;  // the combination before this node
    float value;
    double total;  // of the masses of this way and those before it
  };
  struct Step {
    int node;
    std::vector<std::vector<Way>> ways;  // to each combination
  };
  class Builder;

  std::vector<Step> steps_;
  double mass_ = 1;
};

}  // namespace causalgan
