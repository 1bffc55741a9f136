#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>
#include "causalgan/data/tables/schema.h"

namespace causalgan {

enum class Relation { equal, other, below, at_most, above, at_least };

/// A statement about one node: that it has a value, or as evidence, that it stands in some other
/// relation to a value.
struct Assignment {
  int node = 0;
  /// The value to compare with. A bound on a discrete node ignores it, and compares the levels with
  /// `spelling` as numbers.
  float value = 0;
  std::string spelling;  ///< the value as label files spell it
  Relation relation = Relation::equal;

  bool holds(const Variable& variable, float actual) const;
  /// Formats the statement, as in "A=1" or "x>3".
  std::string describe(const Schema& schema) const;
};

/// An action other than setting a node to one value.
struct Change {
  enum class Kind {
    add,       ///< adds `amount` to the value that the node would have had
    multiply,  ///< multiplies that value by `amount`
    draw,      ///< draws one of `values` by their `shares`, or if there are none, from `range`
    keep,      ///< keeps the value that the node has under the query's baseline
  };

  int node = 0;
  Kind kind = Kind::add;
  std::string spelling = {};  ///< as in "age+=10"
  double amount = 0;
  std::vector<float> values = {};
  std::vector<double> shares = {};
  Range range = {};
};

/// Says which distribution to sample. The interventions are applied first, and then the rows that
/// match the evidence are kept.
struct Query {
  std::vector<Assignment> interventions;  ///< from --do
  std::vector<Assignment> evidence;       ///< from --given
  std::vector<Change> changes = {};       ///< from --do and --keep
  std::vector<Assignment> before = {};    ///< evidence about the world without any action
  /// The actions under which kept nodes get their values, or null for none.
  std::shared_ptr<const Query> baseline = nullptr;
  /// Whether to answer although hidden causes leave the answer open. They are then ignored.
  bool allows_unidentified = false;

  /// The nodes that it sets, changes or keeps.
  std::vector<int> acted_nodes() const;
};

/// Parses NAME=VALUE, NAME!=VALUE, NAME>X with any of > >= < <=, or NAME=LOW..HIGH, which gives two
/// assignments. `flag` names the option in messages. Throws InputError for an unknown node or
/// value.
std::vector<Assignment> parse_condition(const Schema& schema, std::string_view flag,
                                        std::string_view text);

/// Parses the values of `--do` and `--given` with parse_condition. It also throws InputError for an
/// intervention that is not a single value, and for flags that contradict each other.
Query parse_query(const Schema& schema, std::span<const std::string> interventions,
                  std::span<const std::string> evidence);

/// Returns the index of the node `name`. Throws InputError, with the nearest name, if there is no
/// such node.
int find_node(const Schema& schema, std::string_view flag, std::string_view name);

/// Formats a query, as in "do A=1, given B=0". A query with no interventions and no evidence gives
/// an empty string.
std::string describe_query(const Schema& schema, const Query& query);

}  // namespace causalgan
