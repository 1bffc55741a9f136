#pragma once

#include <memory>
#include "causalgan/scm/checks/label_fit.h"

namespace causalgan {

struct Dependence {
  double p_value = 1;
  double size = 0;  ///< from 0 to 1, on the scale of a correlation
};

class NeighbourTest;

/// Tests whether one node is independent of others, given some `causes`.
///
/// If the causes are all discrete, it adds up chi-squared tests within each combination of their
/// values. Binning a continuous cause would leave part of its effect in each bin, so with such a
/// cause the test compares pairs of rows whose causes are close instead.
///
/// If the rows come in groups, it makes two tests and corrects for that. One is the above on a
/// single row of each group. The other compares pairs among all rows, and allows for the dependence
/// between pairs that share a group.
class IndependenceTest {
 public:
  /// `groups` holds each row's group, numbered from 0, or is empty if the rows are independent. It,
  /// `data` and `cells` must outlive this object.
  IndependenceTest(const Labels& data, const LabelComparison& cells, int node,
                   std::vector<int> causes, std::span<const std::uint32_t> groups = {});

  Dependence against(int other) const;

 private:
  Dependence by_tables(int other) const;

  const Labels& data_;
  const LabelComparison& cells_;
  int node_;
  std::vector<std::vector<std::int64_t>> strata_;    // independent rows, by their discrete causes
  std::shared_ptr<const NeighbourTest> neighbours_;  // set if a cause is continuous
  std::shared_ptr<const NeighbourTest> grouped_;     // set if a group has several rows
};

}  // namespace causalgan
