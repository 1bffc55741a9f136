#pragma once

#include "causalgan/scm/checks/independence.h"

namespace causalgan {

/// Two nodes that the graph makes independent given some others, but that are dependent in the
/// data.
struct Violation {
  int earlier;
  int later;
  std::vector<int> given;
  Dependence dependence;  ///< its p-value is multiplied by the number of tests

  /// Returns "A and B are dependent given C", followed by the strength of the dependence.
  std::string describe(const Schema& schema) const;
};

struct GraphCheck {
  std::int64_t tests = 0;
  std::vector<Violation> violations;  ///< sorted with the strongest dependence first
  /// The edges, from `earlier` to `later`, that would explain the violations if they were added to
  /// the graph. The strongest dependence comes first.
  std::vector<Violation> missing;
  /// The total variation distance between the data and a model that follows the graph, with each
  /// node's conditional table counted from the data. It is set only if all nodes are discrete.
  std::optional<double> counted_tvd;
};

/// Tests each node for independence from each earlier node that is not its parent, given its
/// parents. With hidden causes, it tests each pair that some nodes m-separate. If the graph is
/// right, the chance of reporting any violation is at most `level`. `groups` holds each row's
/// group, numbered from 0, if the rows of a group may be dependent.
GraphCheck check_graph(const Labels& data, double level,
                       std::span<const std::uint32_t> groups = {});

}  // namespace causalgan
