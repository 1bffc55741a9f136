#pragma once

#include "report/label_fit.h"

namespace causalgan {

struct Dependence {
  double p_value = 1;
  double size = 0;  ///< from 0 to 1, on the scale of a correlation
};

/// Tests whether one node is independent of others, given some `causes`.
///
/// If those are all discrete, it adds up chi-squared tests within their combinations. Binning a
/// continuous cause would leave part of its effect, so there it compares neighbouring rows instead.
class IndependenceTest {
 public:
  /// `data` and `cells` must outlive this.
  IndependenceTest(const Labels& data, const LabelComparison& cells, int node,
                   std::vector<int> causes);

  Dependence against(int other) const;

 private:
  using Series = std::vector<std::vector<double>>;

  Dependence by_tables(int other) const;
  Dependence by_neighbours(int other) const;
  void pair_up(std::span<std::int64_t> rows);
  /// For a few functions of a node's value, the differences within each pair of neighbours.
  Series differences(int node) const;

  const Labels& data_;
  const LabelComparison& cells_;
  int node_;
  std::vector<int> continuous_;                    // among the causes
  std::vector<std::vector<std::int64_t>> strata_;  // rows with equal discrete causes
  std::vector<std::pair<std::int64_t, std::int64_t>> neighbours_;
  Series own_;
};

}  // namespace causalgan
