#include "data/labels.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "data/infer.h"

namespace causalgan {
namespace {

bool is_missing(const std::string& cell) {
  return cell.empty() || cell == "NA" || cell == "N/A" || cell == "?" || to_lower(cell) == "nan";
}

std::vector<Column> read_node_columns(const Table& table, const std::vector<std::string>& names,
                                      const std::string& graph_source) {
  for (const std::string& name : names) {
    if (std::ranges::find(table.header(), name) == table.header().end()) {
      throw InputError(R"({}: node "{}" is not a column of {}. Did you mean "{}"?)", graph_source,
                       name, table.source(), nearest_name(name, table.header()));
    }
  }
  std::vector<Column> columns = table.read(names);
  for (const Column& column : columns) {
    const auto missing = std::ranges::find_if(column.spellings, is_missing);
    if (missing == column.spellings.end()) continue;
    throw InputError(R"({}, line {}: column "{}" has a missing value ("{}"). )"
                     "Fill it in or remove the row.",
                     table.source(), column.first_line[missing - column.spellings.begin()],
                     column.name, *missing);
  }
  return columns;
}

/// The value of each of the column's spellings.
std::vector<float> parse_spellings(const Variable& variable, const Column& column,
                                   const std::string& source, bool enforce_range) {
  std::vector<float> values;
  for (std::size_t i = 0; i < column.spellings.size(); ++i) {
    const std::string& text = column.spellings[i];
    const std::optional<float> value = variable.parse(text);
    const bool outside = enforce_range && (parse_number(text) < variable.range.low ||
                                           parse_number(text) > variable.range.high);
    if (!value || outside) {
      throw InputError(R"({}, line {}: "{}" is not a value of "{}", which is {})", source,
                       column.first_line[i], text, variable.name,
                       !value && !variable.is_discrete() ? "a number" : variable.describe());
    }
    values.push_back(*value);
  }
  return values;
}

void store_column(Labels& labels, std::size_t node, const Column& column,
                  const std::vector<float>& spelled) {
  const std::size_t nodes = labels.schema.size();
  labels.values.resize(column.cells.size() * nodes);
  for (std::size_t row = 0; row < column.cells.size(); ++row) {
    labels.values[row * nodes + node] = spelled[column.cells[row]];
  }
}

}  // namespace

std::vector<float> Labels::gather(std::span<const std::int64_t> indices) const {
  std::vector<float> gathered;
  gathered.reserve(indices.size() * schema.size());
  for (const std::int64_t index : indices)
    std::ranges::copy(row(index), std::back_inserter(gathered));
  return gathered;
}

Labels read_labels(const Table& table, const CausalGraph& graph) {
  std::vector<std::string> names;
  for (const CausalGraph::Node& node : graph.nodes()) names.push_back(node.name);
  const std::vector<Column> columns = read_node_columns(table, names, graph.source());

  Labels labels{Schema(names.size()), {}};
  for (std::size_t n = 0; n < names.size(); ++n) {
    const CausalGraph::Node& node = graph.nodes()[n];
    labels.schema[n] = infer_variable(node, columns[n], table.source());
    store_column(labels, n, columns[n],
                 parse_spellings(labels.schema[n], columns[n], table.source(),
                                 node.declared.range.has_value()));
  }
  return labels;
}

Labels read_labels(const Table& table, const Schema& schema, const std::string& graph_source) {
  const std::vector<Column> columns =
      read_node_columns(table, variable_names(schema), graph_source);
  Labels labels{schema, {}};
  for (std::size_t n = 0; n < schema.size(); ++n) {
    store_column(labels, n, columns[n],
                 parse_spellings(schema[n], columns[n], table.source(), /*enforce_range=*/false));
  }
  return labels;
}

}  // namespace causalgan
