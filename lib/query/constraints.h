#pragma once

#include <cmath>
#include <optional>
#include "query/query.h"

namespace causalgan {

/// The values that evidence leaves a node.
struct Allowed {
  std::vector<bool> levels;    ///< of a discrete node
  std::optional<float> point;  ///< of a continuous one that was seen exactly
  float low = -INFINITY;       ///< or its bounds, before it is clamped to its range
  float high = INFINITY;
  bool is_observed = false;  ///< whether the node's mechanism must account for any evidence
  bool is_empty = false;
};

/// A query, node by node.
struct Constraints {
  Constraints(const Schema& schema, const Query& query);

  /// The nodes whose mechanisms decide the evidence and the nodes `wanted`.
  std::vector<bool> relevant(const Schema& schema, std::span<const int> wanted = {}) const;
  bool is_empty() const;

  std::vector<std::optional<float>> set;  ///< by an intervention
  std::vector<Allowed> nodes;
};

}  // namespace causalgan
