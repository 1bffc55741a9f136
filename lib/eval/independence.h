#pragma once

#include "report/label_fit.h"

namespace causalgan {

struct Dependence {
  double p_value = 1;
  double size = 0;  ///< from 0 to 1, on the scale of a correlation
};

/// Tests whether one node is independent of others, given some `causes`.
///
/// If the causes are all discrete, it adds up chi-squared tests within each combination of their
/// values. Binning a continuous cause would leave part of its effect in each bin, so with such a
/// cause the test compares pairs of rows whose causes are close instead.
class IndependenceTest {
 public:
  /// `data` and `cells` must outlive this object.
  IndependenceTest(const Labels& data, const LabelComparison& cells, int node,
                   std::vector<int> causes);

  Dependence against(int other) const;

 private:
  using Series = std::vector<std::vector<double>>;

  Dependence by_tables(int other) const;
  Dependence by_neighbours(int other) const;
  void pair_up(std::span<std::int64_t> rows);
  /// Returns a series for each of a few functions of the node's value. A series holds the
  /// function's difference within each pair of neighbouring rows.
  Series differences(int node) const;

  const Labels& data_;
  const LabelComparison& cells_;
  int node_;
  std::vector<int> continuous_;                    // the causes that are continuous
  std::vector<std::vector<std::int64_t>> strata_;  // the rows, grouped by their discrete causes
  std::vector<std::pair<std::int64_t, std::int64_t>> neighbours_;
  Series own_;
};

}  // namespace causalgan
