#pragma once

#include "causalgan/graph/identification.h"
#include "causalgan/scm/query/conditional.h"

namespace causalgan {

/// Evaluates estimands on an SCM's mechanisms.
///
/// A sum over discrete nodes is exact while it has few terms. Otherwise it runs over evenly spread
/// quantiles of the summed nodes.
class EstimandAverage {
 public:
  /// `scm` must outlive this and its results. If the rows `vary` in a continuous value that
  /// the estimand reads, then each gets a few quantiles of its own, whose errors average out over
  /// the rows. If they do not, equal rows are evaluated once, on many quantiles.
  EstimandAverage(const Scm& scm, bool vary) : scm_(scm), vary_(vary) {}

  /// The estimand's distribution for each of `rows`, which is [rows, the SCM's nodes].
  std::vector<Conditional> conditionals(const Estimand& estimand,
                                        std::span<const float> rows) const;

  /// For each row, draws one of the rows that the node's own mechanism is evaluated on.
  std::vector<float> typical_inputs(const Estimand& estimand, std::vector<float> rows) const;

  /// About how many evaluations of a mechanism a row costs.
  int cost(const Estimand& estimand) const;

 private:
  /// The terms of each row's sum. Every row has `count` of them, one after another.
  struct Terms {
    std::vector<float> rows;
    std::vector<double> weights;
    std::size_t count = 1;
  };

  std::size_t quantiles(const Estimand& estimand) const;
  Terms expand(const Estimand& estimand, std::span<const float> rows) const;
  std::vector<Conditional> average(const Estimand& estimand, std::span<const float> rows) const;

  const Scm& scm_;
  bool vary_;
};

}  // namespace causalgan
