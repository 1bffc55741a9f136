#pragma once

#include <cmath>
#include <optional>
#include "causalgan/scm/query/query.h"

namespace causalgan {

/// The values of one node that agree with a query's evidence.
struct Allowed {
  /// For a discrete node, whether each level is allowed.
  std::vector<bool> levels;
  /// The value of a continuous node, if it was observed exactly.
  std::optional<float> point;
  /// Otherwise, a continuous node's bounds. They apply before its value is clamped to its range.
  float low = -INFINITY;
  float high = INFINITY;
  /// Whether the evidence is about this node, and no intervention sets it.
  bool is_observed = false;
  bool is_empty = false;
  /// Whether the bounds themselves are excluded, which matters where one value has a probability.
  bool excludes_low = false;
  bool excludes_high = false;
};

/// A query's interventions and evidence, arranged by node.
struct Constraints {
  Constraints(const Schema& schema, const Query& query);

  /// Marks the nodes whose mechanisms affect the evidence or the nodes in `wanted`. A node that an
  /// intervention sets is never marked.
  std::vector<bool> relevant(const Schema& schema, std::span<const int> wanted = {}) const;
  bool is_empty() const;

  std::vector<std::optional<float>> set;  ///< the value that an intervention gives each node
  std::vector<Allowed> nodes;
};

}  // namespace causalgan
