#include "causalgan/run/use/individuals.h"

#include <fmt/ranges.h>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/thousands.h"
#include "causalgan/scm/query/changes.h"
#include "causalgan/scm/query/counterfactual.h"

namespace causalgan {
namespace {

/// The nodes' columns, in which an absent one has only missing values.
std::vector<Column> columns_with_gaps(const Table& table, const Schema& schema) {
  std::vector<std::string> present = variable_names(schema);
  std::erase_if(present, [&](const std::string& name) { return !table.has_column(name); });
  std::vector<Column> found = table.read(present);
  const std::int64_t rows = std::ssize(table.lines());
  std::vector<Column> columns;
  for (std::size_t next = 0; const Variable& node : schema) {
    if (table.has_column(node.name)) {
      columns.push_back(std::move(found[next++]));
    } else {
      columns.emplace_back().append("", rows);
    }
  }
  return columns;
}

}  // namespace

Individuals::Individuals(const TrainedRun& run, const Table& table,
                         std::span<const std::string> interventions,
                         std::span<const std::string> evidence, bool has_images,
                         const ScenarioFlags& flags)
    : run_(run),
      schema_(run.record.schema),
      source_(table.source()),
      actions_(schema_, interventions, &table, flags),
      changed_(schema_after(schema_, actions_.shared())),
      evidence_(parse_query(schema_, {}, evidence)),
      columns_(has_images
                   ? columns_with_gaps(table, schema_)
                   : read_node_columns(table, variable_names(schema_), run.folder.path.string())),
      others_(table.read_all_but(variable_names(schema_))) {
  for (std::size_t n = 0; n < schema_.size(); ++n) {
    if (!schema_[n].is_discrete()) drop_thousands_separators(columns_[n]);
  }
  if (has_images)
    std::erase_if(others_, [](const Column& column) { return column.name == "file_name"; });
  labels_ =
      make_labels(columns_, schema_, source_, /*enforce_ranges=*/false, {.keeps_gaps = has_images});
}

bool Individuals::may_match(std::span<const float> labels) const {
  return std::ranges::all_of(evidence_.evidence, [&](const Assignment& seen) {
    return std::isnan(labels[seen.node]) || seen.holds(schema_[seen.node], labels[seen.node]);
  });
}

void Individuals::take(std::int64_t row, std::span<const float> labels) {
  rows_.push_back(row);
  before_.insert(before_.end(), labels.begin(), labels.end());
}

void Individuals::act(std::uint64_t seed) {
  if (rows_.empty()) {
    throw InputError("no row of {} can be taken{}", source_,
                     evidence_.evidence.empty() ? "" : ", " + describe_query(schema_, evidence_));
  }
  for (std::size_t n = 0; n < schema_.size(); ++n) {
    std::vector<float> values(rows_.size());
    for (std::int64_t i = 0; i < count(); ++i) values[i] = before(i, 1)[n];
    warn_of_values_outside(schema_[n], values, source_);
  }
  // Neighbours who get the same action are computed together, which is much faster.
  const auto has_same_action = [&](std::int64_t i, std::int64_t j) {
    const auto what = [](const Assignment& set) { return std::pair(set.node, set.value); };
    return rows_[j] - rows_[i] == j - i &&
           std::ranges::equal(actions_.of_row(rows_[i]), actions_.of_row(rows_[j]), {}, what, what);
  };
  for (std::int64_t first = 0, end = 1; first < count(); first = end++) {
    while (end < count() && has_same_action(first, end)) ++end;
    std::ranges::copy(
        counterfactual_rows(run_.scm, before(first, end - first), actions_.of_row(rows_[first]),
                            seed, rows_[first], actions_.shared().changes),
        std::back_inserter(after_));
  }
  run_.warn_about_counterfactuals(actions_.on_any_row(), after_, /*were_observed=*/true);
}

std::span<const float> Individuals::before(std::int64_t first, std::int64_t count) const {
  return std::span(before_).subspan(first * schema_.size(), count * schema_.size());
}

std::span<const float> Individuals::after(std::int64_t first, std::int64_t count) const {
  return std::span(after_).subspan(first * schema_.size(), count * schema_.size());
}

std::string Individuals::field_before(std::int64_t i, int node) const {
  const std::optional<double> number = schema_[node].is_discrete() || schema_[node].traits.is_date
                                           ? std::nullopt
                                           : parse_number(columns_[node].cell(rows_[i]));
  return number ? fmt::to_string(*number) : csv_field(schema_[node].format(before(i, 1)[node]));
}

std::string Individuals::field_after(std::int64_t i, int node) const {
  const float value = after(i, 1)[node];
  if (value == before(i, 1)[node]) return field_before(i, node);
  const std::vector<Assignment> action = actions_.of_row(rows_[i]);
  const auto set = std::ranges::find(action, node, &Assignment::node);
  return csv_field(set != action.end() ? set->spelling : changed_[node].format(value));
}

std::vector<std::string> Individuals::gaps(std::int64_t i) const {
  std::vector<std::string> names;
  for (const int n : all_nodes(schema_)) {
    if (std::isnan(labels_.row(rows_[i])[n])) names.push_back(schema_[n].name);
  }
  return names;
}

std::string Individuals::header(const std::vector<std::string>& own,
                                std::vector<std::string> reserved) const {
  std::vector<std::string> names = variable_names(schema_);
  names.insert(names.end(), own.begin(), own.end());
  reserved.insert(reserved.end(), names.begin(), names.end());
  for (const Column& column : others_) {
    std::string name = column.name;
    while (std::ranges::count(reserved, to_lower(name), to_lower) > 0) name.insert(0, "input_");
    reserved.push_back(name);
    names.push_back(name);
  }
  std::ranges::transform(names, names.begin(), csv_field);
  return fmt::to_string(fmt::join(names, ","));
}

std::string Individuals::line(std::int64_t i, const std::vector<std::string>& own) const {
  std::vector<std::string> fields;
  for (const int n : all_nodes(schema_)) fields.push_back(field_after(i, n));
  fields.insert(fields.end(), own.begin(), own.end());
  for (const Column& column : others_) fields.push_back(csv_field(column.cell(rows_[i])));
  return fmt::to_string(fmt::join(fields, ","));
}

}  // namespace causalgan
