#include "causalgan/data/tables/labels.h"

#include <algorithm>
#include <numeric>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/infer.h"
#include "causalgan/data/tables/reshape.h"
#include "causalgan/data/tables/thousands.h"
#include "causalgan/data/tables/tidy.h"
#include "causalgan/data/tables/traits.h"

namespace causalgan {
namespace {

/// Which parts of a continuous node's description its values must meet.
struct Enforced {
  bool range = false;
  bool traits = false;
};

/// The value of each of the column's spellings.
std::vector<float> parse_spellings(const Variable& variable, const Column& column,
                                   const std::string& source, Enforced enforced,
                                   const LabelRules& rules) {
  std::vector<float> values;
  for (std::size_t i = 0; i < column.spellings.size(); ++i) {
    const std::string& text = column.spellings[i];
    const bool is_gap = is_missing(text) && std::ranges::count(variable.levels, text) == 0;
    if (rules.keeps_gaps && is_gap && !variable.parse(kMissingLevel)) {
      values.push_back(NAN);
      continue;
    }
    std::optional<float> value = variable.parse(is_gap ? kMissingLevel : std::string_view(text));
    if (variable.traits.is_date) {  // Tidying has turned the column's dates into days.
      if (const std::optional<double> days = parse_number(text))
        value = variable.standardise(*days);
    }
    if (!value && rules.merges_codes && is_code(text)) value = variable.parse(text + ".0");
    const bool outside = enforced.range && (parse_number(text) < variable.range.low ||
                                            parse_number(text) > variable.range.high);
    const bool is_foreign = value && enforced.traits && !can_occur(variable, *value);
    if (!value || outside || is_foreign) {
      throw InputError(R"({}, line {}: "{}" is not a value of "{}", which is {})", source,
                       column.first_line[i], text, variable.name,
                       !value && !variable.is_discrete() ? "a number" : variable.describe());
    }
    values.push_back(*value);
  }
  return values;
}

/// Whether some level of one of the `parents` has values outside `usual` in several of its rows,
/// and in most of them. A rare treatment with a large effect looks like that.
bool level_explains(const Labels& labels, const std::vector<int>& parents, const Column& column,
                    Range usual) {
  std::vector<std::optional<double>> numbers;
  numbers.reserve(column.spellings.size());
  for (const std::string& text : column.spellings) numbers.push_back(parse_number(text));
  for (const int parent : parents) {
    const std::size_t levels = labels.schema[parent].levels.size();
    std::vector<std::int64_t> inside(levels);
    std::vector<std::int64_t> outside(levels);
    for (std::int64_t r = 0; r < std::ssize(column.cells) && levels > 0; ++r) {
      const float level = labels.row(r)[parent];
      const std::optional<double> x = numbers[column.cells[r]];
      if (x && !std::isnan(level))
        ++(*x < usual.low || *x > usual.high ? outside : inside)[static_cast<std::size_t>(level)];
    }
    for (std::size_t k = 0; k < levels; ++k) {
      if (outside[k] > 1 && outside[k] > inside[k]) return true;
    }
  }
  return false;
}

/// Infers a node, and its traits if the rules ask, from a column that has no missing value.
Variable infer_from_whole(const CausalGraph::Node& node, const Column& column,
                          const std::string& source, const LabelRules& rules,
                          const Explains& explains) {
  CausalGraph::Node typed = node;
  if (column.has_dates) typed.declared.kind = NodeKind::continuous;
  Variable variable = infer_variable(typed, column, source, rules.merges_codes);
  if (rules.keeps_rounding && !variable.is_discrete()) variable.decimals = decimals_of(column);
  if (variable.is_discrete() || !(rules.infers_traits || node.declared.traits)) return variable;
  // This throws for a cell that is no number, or that lies outside a declared range.
  parse_spellings(variable, column, source, {node.declared.range.has_value()}, rules);
  std::vector<double> spelled;
  spelled.reserve(column.spellings.size());
  for (const std::string& text : column.spellings)
    spelled.push_back(parse_number(text).value_or(0));
  std::vector<double> numbers;
  numbers.reserve(column.cells.size());
  for (const std::uint32_t cell : column.cells) numbers.push_back(spelled[cell]);
  infer_traits(variable, node.declared, std::move(numbers), explains);
  if (!column.has_dates) return variable;
  variable.traits.is_date = true;
  if (variable.traits.step < 1) variable.traits.step = variable.traits.only_masses ? 1 : 0;
  return variable;
}

/// Infers a node from the values that are present. If any are missing and the rules do not keep
/// gaps, the node becomes categorical, with an extra level for them.
Variable infer_with_missing(const CausalGraph::Node& node, const Column& column,
                            const std::string& source, const LabelRules& rules,
                            const Explains& explains) {
  if (std::ranges::none_of(column.spellings, [&](const auto& text) { return column.is_gap(text); }))
    return infer_from_whole(node, column, source, rules, explains);
  std::vector<std::int64_t> present;
  for (std::int64_t r = 0; r < std::ssize(column.cells); ++r) {
    if (!column.is_gap(column.cell(r))) present.push_back(r);
  }
  if (present.empty())
    throw InputError(R"({}: column "{}" has no value at all)", source, node.name);
  Variable variable = infer_from_whole(node, column.select(present), source, rules, explains);
  if (std::ranges::count(column.spellings, kMissingLevel) > 0) {
    log_warning(
        R"({}: column "{}" has both the word "{}" and cells without a value, which count as that )"
        "level too. To keep them apart, pass --map {}",
        source, node.name, kMissingLevel, shell_word(node.name + ":missing=stated missing"));
  }
  if (rules.keeps_gaps) return variable;
  if (!variable.is_discrete()) {
    throw InputError(
        R"({}: column "{}" is continuous, so "missing" cannot be a level of it. Use --missing model or --missing drop.)",
        source, node.name);
  }
  variable.kind = NodeKind::categorical;
  if (std::ranges::count(variable.levels, kMissingLevel) == 0)
    variable.levels.emplace_back(kMissingLevel);
  return variable;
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

std::vector<Column> read_node_columns(const Table& table, const std::vector<std::string>& names,
                                      const std::string& graph_source) {
  for (const std::string& name : names) {
    if (table.has_column(name)) continue;
    const std::string lists = column_that_lists(table, name);
    throw InputError(
        R"({}: node "{}" is not a column of {}. {})", graph_source, name, table.source(),
        lists.empty()
            ? suggest_name(name, table.header(), "columns")
            : fmt::format("It is an item in lists, so pass --list-column {}", shell_word(lists)));
  }
  std::vector<Column> columns = table.read(names);
  const auto rows = std::ssize(columns.front().cells);
  if (table.stated_rows() >= 0 && table.stated_rows() != rows) {
    log_warning("{} announces {} on its first line but has {}. Was it cut short?", table.source(),
                count_of(table.stated_rows(), "row"), rows);
  }
  return columns;
}

Labels make_labels(std::vector<Column> columns, const CausalGraph& graph, const std::string& source,
                   const LabelRules& rules) {
  Labels labels{Schema(columns.size()), {}};
  for (std::size_t n = 0; n < columns.size(); ++n) {
    const CausalGraph::Node& node = graph.nodes()[n];
    if (node.declared.kind != NodeKind::categorical) drop_thousands_separators(columns[n]);
    labels.schema[n] = infer_with_missing(node, columns[n], source, rules, [&](Range usual) {
      return level_explains(labels, node.parents, columns[n], usual);
    });
    store_column(labels, n, columns[n],
                 parse_spellings(
                     labels.schema[n], columns[n], source,
                     {node.declared.range.has_value(), node.declared.traits.has_value()}, rules));
  }
  return labels;
}

Labels make_labels(std::vector<Column> columns, const Schema& schema, const std::string& source,
                   bool enforce_ranges, const LabelRules& rules) {
  Labels labels{schema, {}};
  for (std::size_t n = 0; n < schema.size(); ++n) {
    if (schema[n].traits.is_date)
      tidy_column(columns[n], declaration_of(schema[n]), Reading::together, source);
    if (!schema[n].is_discrete()) drop_thousands_separators(columns[n]);
    const bool enforces = enforce_ranges && !schema[n].is_discrete();
    store_column(labels, n, columns[n],
                 parse_spellings(schema[n], columns[n], source, {enforces, enforces}, rules));
  }
  return labels;
}

Labels read_labels(const Table& table, const CausalGraph& graph) {
  std::vector<Column> columns = read_node_columns(table, graph.names(), graph.source());
  for (std::size_t n = 0; n < columns.size(); ++n)
    columns[n].levels = graph.nodes()[n].declared.levels;
  std::vector<std::int64_t> rows(columns.front().cells.size());
  std::iota(rows.begin(), rows.end(), 0);
  handle_missing(columns, Missing::error, table.source(), rows);
  return make_labels(std::move(columns), graph, table.source());
}

}  // namespace causalgan
