#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/schema.h"
#include "data/table.h"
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

/// Reads the graph's columns, and infers what the graph does not declare about them.
Labels read_labels(const Table& table, const CausalGraph& graph);

/// Reads the columns of a schema that is already fixed, as a trained controller's is.
/// `graph_source` names the schema's origin in messages.
Labels read_labels(const Table& table, const Schema& schema, const std::string& graph_source);

}  // namespace causalgan
