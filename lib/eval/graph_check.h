#pragma once

#include "eval/independence.h"

namespace causalgan {

/// Two nodes that the graph makes independent given some others, and that the data does not.
struct Violation {
  int earlier;
  int later;
  std::vector<int> given;
  Dependence dependence;  ///< its p-value is multiplied by the number of tests

  /// "A and B are dependent given C", and how strongly.
  std::string describe(const Schema& schema) const;
};

struct GraphCheck {
  std::int64_t tests = 0;
  std::vector<Violation> violations;  ///< the largest first
  /// Edges, from `earlier` to `later`, that would explain them. The largest first.
  std::vector<Violation> missing;
  /// From the data, of tables counted along the graph. Only if all nodes are discrete.
  std::optional<double> counted_tvd;
};

/// Tests each node against each earlier one that is not its parent, given its parents. If the graph
/// is right, the chance of any violation at all is `level` at most.
GraphCheck check_graph(const Labels& data, double level);

}  // namespace causalgan
