#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/schema.h"

namespace causalgan {

/// A node with one of its values.
struct Assignment {
  int node = 0;
  float value = 0;
  std::string spelling;  ///< of the value, in label files
};

/// Which distribution to sample: act first, then keep the rows that match the evidence.
struct Query {
  std::vector<Assignment> interventions;  ///< do
  std::vector<Assignment> evidence;       ///< given
};

/// Reads lists of NAME=VALUE. Throws InputError for an unknown node or value, for two values of
/// one node, and for evidence on a continuous node.
Query parse_query(const Schema& schema, std::span<const std::string> interventions,
                  std::span<const std::string> evidence);

/// "do A=1, given B=0"; empty for the query that asks nothing.
std::string describe_query(const Schema& schema, const Query& query);

}  // namespace causalgan
