#include "causalgan/data/tables/declared_labels.h"
#include "causalgan/causalgan.h"
#include "causalgan/core/dates.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/infer.h"
#include "causalgan/data/tables/traits.h"

namespace causalgan {
namespace {

[[noreturn]] void ask_for_declaration(const std::string& name, std::string_view cause) {
  throw InputError(
      R"(node "{}" {}. A private run cannot take levels or ranges from the data, so declare them: )"
      "--node {} or --node {}",
      name, cause, shell_word(name + ":categorical:A,B,C"),
      shell_word(name + ":continuous:LOW,HIGH"));
}

Variable declared_variable(const CausalGraph::Node& node, const Column& column) {
  const auto& [kind, levels, range, traits] = node.declared;
  Variable variable{{}, {}, kind.value_or(NodeKind::binary), levels, {}};
  variable.take_place_of(node);
  if (variable.kind == NodeKind::binary) {
    if (!is_spelled_binary(column))
      ask_for_declaration(node.name,
                          kind ? "is not binary in the data" : "is undeclared, and is not binary");
    variable.levels = {"0", "1"};
  } else if (variable.kind == NodeKind::categorical) {
    if (levels.empty()) ask_for_declaration(node.name, "has no declared levels");
  } else {
    if (!range) ask_for_declaration(node.name, "has no declared range");
    variable.range = *range;
    variable.mean = range->low / 2 + range->high / 2;
    if (range->high > range->low) variable.scale = range->high / 4 - range->low / 4;
    if (traits) adopt_traits(variable, *traits);
  }
  return variable;
}

/// The nearest number that a continuous node can have.
double nearest_possible(const Variable& node, double number) {
  const double inside = std::clamp(number, node.range.low, node.range.high);
  if (can_occur(node, node.standardise(inside))) return inside;
  if (node.traits.step > 0)
    return node.step_value(std::round((inside - node.range.low) / node.traits.step));
  return std::ranges::min(node.traits.masses, {}, [&](double x) { return std::abs(x - inside); });
}

[[noreturn]] void refuse_cell(const Variable& node, const std::string& text,
                              const std::string& place, DecimalMark mark) {
  if (node.is_discrete()) {
    throw InputError(R"({}: the cell is not a value of "{}", which is {})", place, node.name,
                     node.describe());
  }
  if (mark == DecimalMark::unstated && read_number_alone(text, DecimalMark::comma)) {
    throw InputError(
        R"({}: in column "{}", a comma or a point may mark thousands or decimals, and a private )"
        "run cannot tell which from other rows. Pass --decimal-mark point if 1,250 means 1250, or "
        "--decimal-mark comma if it means 1.25.",
        place, node.name);
  }
  throw InputError(R"({}: the cell is not a value of "{}", which is a number{})", place, node.name,
                   mark == DecimalMark::unstated ? ""
                   : mark == DecimalMark::point  ? " with a decimal point"
                                                 : " with a decimal comma");
}

}  // namespace

Labels read_cells_alone(const std::vector<Column>& columns, const Schema& schema,
                        const std::string& source, DecimalMark mark, bool clamps) {
  Labels labels{schema, std::vector<float>(columns.front().cells.size() * schema.size())};
  for (std::size_t n = 0; n < schema.size(); ++n) {
    const Variable& node = schema[n];
    const Column& column = columns[n];
    std::vector<float> values;
    std::optional<std::int64_t> moved_line;
    for (std::size_t i = 0; i < column.spellings.size(); ++i) {
      const std::string& text = column.spellings[i];
      std::optional<float> value;
      if (node.is_discrete()) {
        value = node.parse(column.is_gap(text) ? kMissingLevel : std::string_view(text));
      } else if (const std::optional<double> number =
                     node.traits.is_date ? parse_date(text) : read_number_alone(text, mark)) {
        const double possible = clamps ? nearest_possible(node, *number) : *number;
        if (possible != *number && !moved_line) moved_line = column.first_line[i];
        value = node.standardise(possible);
      }
      if (!value)
        refuse_cell(node, text, fmt::format("{}, line {}", source, column.first_line[i]), mark);
      values.push_back(*value);
    }
    for (std::size_t row = 0; row < column.cells.size(); ++row)
      labels.values[row * schema.size() + n] = values[column.cells[row]];
    if (moved_line) {
      log_warning(
          R"({}: "{}" is {}, so other numbers, first on line {}, count as the nearest that it can have)",
          source, node.name, node.describe(), *moved_line);
    }
  }
  return labels;
}

Labels make_declared_labels(std::vector<Column> columns, const CausalGraph& graph,
                            const std::string& source, DecimalMark mark) {
  Schema schema;
  for (std::size_t n = 0; n < columns.size(); ++n)
    schema.push_back(declared_variable(graph.nodes()[n], columns[n]));
  return read_cells_alone(columns, schema, source, mark, /*clamps=*/true);
}

}  // namespace causalgan
