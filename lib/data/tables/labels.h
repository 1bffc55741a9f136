#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/tables/missing.h"
#include "data/tables/schema.h"
#include "data/tables/table.h"
#include "graph/causal_graph.h"

namespace causalgan {

/// The real values of a graph's nodes.
struct Labels {
  Schema schema;
  std::vector<float> values;  ///< [rows, nodes]

  std::int64_t rows() const { return std::ssize(values) / std::ssize(schema); }

  std::span<const float> row(std::int64_t index) const {
    return std::span(values).subspan(index * schema.size(), schema.size());
  }

  /// The values of some rows, [indices, nodes].
  std::vector<float> gather(std::span<const std::int64_t> indices) const;
};

/// The columns that a graph's nodes name. Throws InputError, with the nearest name, if one is
/// absent.
std::vector<Column> read_node_columns(const Table& table, const std::vector<std::string>& names,
                                      const std::string& graph_source);

/// Infers what the graph does not declare. There is a column for each node, which went through
/// handle_missing. `source` names the table in messages.
Labels make_labels(std::vector<Column> columns, const CausalGraph& graph,
                   const std::string& source);
/// The same for a schema that is already fixed, as a trained controller's is.
Labels make_labels(std::vector<Column> columns, const Schema& schema, const std::string& source,
                   bool enforce_ranges = false);

/// All of that, for every row. A missing value is an error.
Labels read_labels(const Table& table, const CausalGraph& graph);

}  // namespace causalgan
