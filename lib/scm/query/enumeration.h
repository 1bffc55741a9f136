#pragma once

#include "causalgan/scm/query/conditional.h"

namespace causalgan {

/// Exact inference over the nodes that a query's evidence depends on.
///
/// It visits those nodes with parents first, and keeps the probability of each combination of the
/// values that later nodes still read. Its cost therefore follows the graph's width, not its size.
class Enumeration {
 public:
  /// Runs the inference. Returns nothing if there are too many combinations, if the evidence
  /// depends on a continuous node that is neither set nor observed exactly, or if the SCM is
  /// the paper's.
  static std::optional<Enumeration> of(const Scm& scm, const Constraints& constraints,
                                       std::size_t most_ways = 2'000'000);

  /// Returns the evidence's probability, or its density if it has exact continuous values.
  double mass() const { return mass_; }

  /// Draws the enumerated nodes from their posterior, and writes their values into `row`. A
  /// continuous node that the evidence only bounds gets NaN. `mass()` must be positive.
  void draw(Random random, std::span<float> row) const;

 private:
  /// One way to reach a combination, by giving a node a value after an earlier combination.
  struct Way {
    std::size_t from;  // the combination before this node
    float value;
    double total;  // the running sum of the masses of this way and the ways before it
  };
  struct Step {
    int node;
    std::vector<std::vector<Way>> ways;  // for each combination, the ways that reach it
  };
  class Builder;

  std::vector<Step> steps_;
  double mass_ = 1;
};

}  // namespace causalgan
