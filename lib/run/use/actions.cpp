#include "causalgan/run/use/actions.h"

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/thousands.h"
#include "causalgan/run/use/unidentified.h"
#include "causalgan/scm/query/changes.h"
#include "causalgan/scm/query/spelling.h"
#include "causalgan/scm/query/twin_network.h"

namespace causalgan {

Actions::Actions(const Schema& schema, std::span<const std::string> texts, const Table* table,
                 const ScenarioFlags& flags)
    : schema_(schema) {
  std::vector<std::string> plain;
  for (const std::string& text : texts) {
    const std::size_t at = text.find("=@");
    const int node =
        at == std::string::npos
            ? -1
            : find_node(schema, "--do " + text, trim(std::string_view(text).substr(0, at)));
    // A level may itself start with @.
    if (node < 0 || schema[node].parse(trim(std::string_view(text).substr(at + 1)))) {
      plain.push_back(text);
      continue;
    }
    const std::string name(trim(std::string_view(text).substr(at + 2)));
    if (table == nullptr)
      throw InputError("--do {} names a column, so it needs --rows, --data or --held-out", text);
    if (!table->has_column(name)) {
      throw InputError(R"(--do {}: {} has no column "{}". Its columns are {}.)", text,
                       table->source(), name, list_some(table->header()));
    }
    add_column(node, table->read(name), table->source());
  }
  shared_ = parse_scenario(
      schema,
      {.actions = plain, .kept = flags.kept, .allows_unidentified = flags.allows_unidentified});
  const std::vector<int> all = on_any_row().acted_nodes();
  for (const ByRow& action : by_row_) {
    if (std::ranges::count(all, action.node) > 1)
      throw InputError(R"(--do sets "{}" twice)", schema[action.node].name);
  }
  mark_ =
      require_identified(schema, on_any_row(), obstacle_to_counterfactuals(schema, on_any_row()));
}

void Actions::add_column(int node, Column column, const std::string& source) {
  const Variable& variable = schema_[node];
  if (!variable.is_discrete()) drop_thousands_separators(column);
  ByRow action{node, std::move(column)};
  std::vector<float> values;
  for (std::size_t i = 0; const std::string& text : action.column.spellings) {
    const std::int64_t line = action.column.first_line[i++];
    const std::optional<float> value = variable.parse(text);
    if (!value && is_missing(text)) {
      action.of_spellings.emplace_back();
      continue;
    }
    if (!value || !std::isfinite(*value)) {
      throw InputError(R"({}, line {}: "{}" in column "{}" is not a value of "{}", which is {})",
                       source, line, text, action.column.name, variable.name, variable.describe());
    }
    values.push_back(*value);
    action.of_spellings.emplace_back(Assignment{node, *value, variable.respell(text)});
  }
  warn_of_values_outside(variable, values,
                         fmt::format(R"({}: column "{}")", source, action.column.name));
  by_row_.push_back(std::move(action));
}

std::vector<Assignment> Actions::of_row(std::int64_t row) const {
  std::vector<Assignment> all = shared_.interventions;
  for (const ByRow& action : by_row_) {
    if (const auto& own = action.of_spellings[action.column.cells[row]]) all.push_back(*own);
  }
  return all;
}

Query Actions::on_any_row() const {
  Query query = shared_;
  for (const ByRow& action : by_row_)
    query.interventions.push_back({action.node, 0, "@" + action.column.name});
  return query;
}

std::string Actions::describe() const {
  return describe_query(schema_, on_any_row()) + (mark_.empty() ? "" : kUnidentifiedMark);
}

void warn_of_values_outside(const Variable& node, std::span<const float> values,
                            const std::string& place) {
  if (node.is_discrete()) return;
  const auto outside = std::ranges::find_if(values, [&](float value) {
    return std::islessgreater(node.clamp(value), value) && !node.exact_number(value);
  });
  if (outside == values.end()) return;
  log_warning(
      R"({} has values such as {} that lie outside what the model saw of "{}", which is {}: it must extrapolate)",
      place, spell_exactly(node, *outside), node.name, node.describe());
}

}  // namespace causalgan
