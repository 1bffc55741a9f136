#pragma once

#include "causalgan/data/tables/labels.h"
#include "causalgan/privacy/release.h"
#include "causalgan/scm/noisy/node_round.h"

namespace causalgan {

/// Fits regressions from nothing but a few noisy sums over the rows.
///
/// Each *round* sums a statistic, whose norm is at most 1 for any row: histograms of the residuals,
/// and residuals times features. The regressions then move until their own samples would give those
/// sums. The first rounds find where the values lie. The last one has most of the budget and
/// decides the answers, and its noise and the rows' chance give the replicates.
class RoundFit {
 public:
  static constexpr int kRounds = 5;

  /// All of this is public.
  struct Setting {
    Schema schema;
    /// A node keeps its regression from here if it has one, with at least as many replicates as the
    /// fit will get. It may be empty.
    Regressions known;
    double units = 0;  ///< How many rows there are.
    double noise = 0;  ///< That of one sum over all rows, if it took the whole budget.
    std::uint64_t seed = 0;
  };

  explicit RoundFit(const Setting& setting);

  /// A round's share of the budget, which is 0 if it has nothing to measure.
  double share(int round) const;
  /// An upper bound of `size()`.
  std::int64_t most_size() const;

  /// Sets up a round's statistic, which has `size()` numbers. Earlier rounds may be left out.
  void begin(int round);
  std::int64_t size() const;
  /// The sum of the statistic over `values`, [rows, nodes], in doubles.
  at::Tensor sum_over(std::span<const float> values) const;
  /// Improves the regressions by the statistic's `means`, and gives them replicates.
  void finish(const at::Tensor& means, RoundEvidence evidence, int replicates);

  const Scm& scm() const { return scm_; }

 private:
  /// The weights of a round's parts for a node.
  RoundShares weights(int round, int node) const;

  Setting setting_;
  std::vector<int> learnt_;
  RoundShares totals_;  // They add up the nodes' claims on each part.
  Scm scm_;
  std::vector<NodeRound> nodes_;
};

/// How many coefficients the parents' own effects on a node may take in such a fit.
inline constexpr std::int64_t kMostRoundCoefficients = 2000;
std::int64_t count_round_coefficients(const Schema& schema, int node);

/// Runs all rounds on `rows` of `labels`, within `share` of `release`.
Regressions release_in_rounds(RoundFit::Setting setting, const Labels& labels,
                              std::span<const std::int64_t> rows, Release& release, double share,
                              int replicates);

}  // namespace causalgan
