#pragma once

#include "causalgan/scm/checks/independence.h"
#include "causalgan/scm/checks/pair_regression.h"

namespace causalgan {

/// Tests for independence by comparing pairs of rows whose causes are close. Under independence,
/// the product of two nodes' differences within a pair is as often negative as positive.
class NeighbourTest {
 public:
  using Strata = std::vector<std::vector<std::int64_t>>;

  /// The rows of a stratum share their discrete causes, and `continuous` lists the other causes.
  /// `groups` is empty if all rows are independent. It, `data` and `cells` must outlive this
  /// object.
  NeighbourTest(const Labels& data, const LabelComparison& cells, int node,
                std::vector<int> continuous, Strata strata, std::span<const std::uint32_t> groups);

  Dependence against(int other) const;

 private:
  using Series = std::vector<std::vector<double>>;
  using Pairs = std::vector<PairRegression::Pair>;

  std::vector<double> column_of(int node) const;
  /// Fills `features_`, and takes the rows with a wild cause out of the strata.
  void read_causes();
  void pair_up(std::span<std::int64_t> rows, Pairs& pairs) const;
  /// Returns a series for each of a few functions of the node's value. A series holds what the
  /// causes leave unexplained of the function's difference within each pair of neighbours. A node
  /// that its causes determine has no series.
  Series differences(int node) const;
  Series level_differences(int node) const;
  /// Whether the node never differs between rows with equal causes, and nearly all pairs are such.
  bool repeats_with_causes(std::span<const double> changes) const;
  /// Returns the two-sided p-value for the products' having a mean of zero.
  double p_value_of(std::span<const double> products) const;

  const Labels& data_;
  const LabelComparison& cells_;
  std::vector<int> continuous_;
  Strata strata_;
  std::span<const std::uint32_t> groups_;
  std::size_t width_ = 0;
  // Each row has three powers of each scaled cause, followed by products of different causes.
  std::vector<double> features_;
  PairRegression neighbours_;
  PairRegression strangers_;  // These pairs are drawn at random within each stratum.
  Series own_;
};

}  // namespace causalgan
