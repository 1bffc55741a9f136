#pragma once

#include <span>
#include <string>
#include <vector>
#include "data/tables/schema.h"

namespace causalgan {

enum class Relation { equal, other, below, at_most, above, at_least };

/// A node with one of its values, or as evidence, with a bound on them.
struct Assignment {
  int node = 0;
  float value = 0;       ///< unused in a bound on a discrete node, which compares levels as numbers
  std::string spelling;  ///< of the value, in label files
  Relation relation = Relation::equal;

  bool holds(const Variable& variable, float actual) const;
  /// "A=1", "x>3".
  std::string describe(const Schema& schema) const;
};

/// Which distribution to sample: act first, then keep the rows that match the evidence.
struct Query {
  std::vector<Assignment> interventions;  ///< do
  std::vector<Assignment> evidence;       ///< given
};

/// Reads NAME=VALUE, NAME!=VALUE, NAME>X with any of > >= < <=, or NAME=LOW..HIGH, which gives two.
/// `flag` is for messages. Throws InputError for an unknown node or value.
std::vector<Assignment> parse_condition(const Schema& schema, std::string_view flag,
                                        std::string_view text);

/// Reads lists of those. Throws InputError also for an intervention that is not one value, and for
/// flags that contradict each other.
Query parse_query(const Schema& schema, std::span<const std::string> interventions,
                  std::span<const std::string> evidence);

/// Throws InputError, with the nearest name, if there is none.
int find_node(const Schema& schema, std::string_view flag, std::string_view name);

/// "do A=1, given B=0"; empty for the query that asks nothing.
std::string describe_query(const Schema& schema, const Query& query);

}  // namespace causalgan
