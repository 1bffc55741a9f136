#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "causalgan/data/tables/missing.h"
#include "causalgan/data/tables/schema.h"
#include "causalgan/data/tables/table.h"
#include "causalgan/graph/causal_graph.h"

namespace causalgan {

/// The values that a dataset's rows have for a graph's nodes.
struct Labels {
  Schema schema;
  std::vector<float> values;  ///< [rows, nodes]

  std::int64_t rows() const { return std::ssize(values) / std::ssize(schema); }

  std::span<const float> row(std::int64_t index) const {
    return std::span(values).subspan(index * schema.size(), schema.size());
  }

  /// Copies the values of the given rows, as [indices, nodes].
  std::vector<float> gather(std::span<const std::int64_t> indices) const;
};

/// Reads the columns that a graph's nodes name. Throws InputError, with the nearest column name, if
/// a column is absent.
std::vector<Column> read_node_columns(const Table& table, const std::vector<std::string>& names,
                                      const std::string& graph_source);

/// How `make_labels` reads columns.
struct LabelRules {
  bool infers_traits = false;   ///< Whether continuous nodes get their ValueTraits.
  bool keeps_gaps = false;      ///< Whether a missing value becomes NaN, and not a level.
  bool merges_codes = false;    ///< Whether 01 and 1 are one level, as in the first release.
  bool keeps_rounding = false;  ///< Whether continuous nodes get their columns' decimals.
};

/// Converts columns to labels, and infers from them what the graph does not declare. `columns` must
/// hold one column for each node, and must have been through handle_missing. `source` names the
/// table in messages.
Labels make_labels(std::vector<Column> columns, const CausalGraph& graph, const std::string& source,
                   const LabelRules& rules = {});
/// Converts columns to labels under a schema that is already fixed, such as a trained SCM's.
/// With `enforce_ranges`, a continuous value outside its node's range is an error.
Labels make_labels(std::vector<Column> columns, const Schema& schema, const std::string& source,
                   bool enforce_ranges = false, const LabelRules& rules = {});

/// Reads the graph's columns from every row of `table`, and converts them to labels. A missing
/// value is an error.
Labels read_labels(const Table& table, const CausalGraph& graph);

}  // namespace causalgan
