#include "causalgan/run/use/effect_table.h"

#include <fmt/ranges.h>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/thousands.h"
#include "causalgan/run/plan/loading.h"
#include "causalgan/run/plan/regression_plan.h"
#include "causalgan/run/store/rows_file.h"
#include "causalgan/run/use/sharing.h"
#include "causalgan/scm/effects/row_effects.h"
#include "causalgan/scm/query/changes.h"

namespace causalgan {
namespace {

Target one_target(const Schema& schema, const Question& question) {
  const std::vector<Target> targets = parse_targets(schema, question.targets);
  if (targets.size() == 1) return targets.front();
  const Variable& node = schema[targets.front().node];
  if (std::ranges::all_of(node.levels,
                          [](const auto& level) { return parse_number(level).has_value(); }))
    return {{}, targets.front().node};
  throw InputError("--rows needs one level of the target, such as {}",
                   shell_word(node.name + '=' + node.levels.front()));
}

/// The table's values of `nodes`, as [rows, all nodes].
std::vector<float> read_inputs(const TrainedRun& run, const Table& table,
                               const std::vector<int>& nodes) {
  const Schema& schema = run.record.schema;
  std::vector<float> values(table.lines().size() * schema.size());
  if (nodes.empty()) return values;
  Schema own;
  for (const int n : nodes) own.push_back(schema[n]);
  const Labels labels = make_labels(
      read_node_columns(table, variable_names(own), run.folder.path.string()), own, table.source());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    std::vector<float> column(labels.rows());
    for (std::int64_t r = 0; r < labels.rows(); ++r)
      values[r * schema.size() + nodes[i]] = column[r] = labels.row(r)[i];
    warn_of_values_outside(own[i], column, table.source());
  }
  return values;
}

std::string header_of(std::span<const Column> columns) {
  std::vector<std::string> taken = {"effect", "low", "high"};
  std::string header;
  for (const Column& column : columns) {
    std::string name = column.name;
    while (std::ranges::count(taken, to_lower(name)) > 0) name.insert(0, "input_");
    taken.push_back(to_lower(name));
    header += csv_field(name) + ',';
  }
  return header + "effect,low,high\n";
}

}  // namespace

std::int64_t write_effect_table(const TrainedRun& run, const Question& question,
                                const TextSink& sink) {
  const fs::path out = question.out;
  if (const OutputForm form = output_form(out);
      form != OutputForm::stream && form != OutputForm::table)
    throw InputError("--out {}: expected a .csv file", question.out);
  require_outside_private_run(run, out);
  if (std::error_code absent; fs::equivalent(out, question.rows, absent))
    throw InputError("--out {} would overwrite the observed rows", question.out);

  const Schema& schema = run.record.schema;
  const Query query = parse_scenario(schema, {question.interventions, {}});
  const Query against = parse_scenario(schema, {question.against, {}});
  const Target target = one_target(schema, question);
  RowEffects model(run.scm, query, against, target);
  run.warn_about(query, against, target.nodes(), /*starts_from_rows=*/true);

  std::vector<std::string> names;
  for (const int n : model.inputs()) names.push_back(schema[n].name);
  DataOptions reading = dataset_options_for(run.record, question.rows);
  reading.conditions.clear();  // Every row that the user names gets an answer.
  const Dataset dataset = open_dataset(question.rows, names, Reading::together, reading);
  const std::vector<float> inputs = read_inputs(run, dataset.table, model.inputs());
  if (const std::optional<ObservedRows> rows = load_rows(run.folder, schema))
    model.refit_on_halves(*rows);
  const std::vector<RowEffect> effects = model.of(inputs, question.sampling.seed);
  if (!effects.front().interval)
    log_warning("there are no intervals, because {}", why_no_intervals(run.record.options));

  const std::vector<Column> columns = dataset.table.read_all_but({});
  write_text(out, sink, [&](const TextSink& to) {
    to(header_of(columns));
    for (std::int64_t r = 0; const auto& [value, interval] : effects) {
      std::string line;
      for (const Column& column : columns) line += csv_field(column.cell(r)) + ',';
      to(line + (interval
                     ? fmt::format("{:.6g},{:.6g},{:.6g}\n", value, interval->low, interval->high)
                     : fmt::format("{:.6g},,\n", value)));
      ++r;
    }
  });
  attach_statement(out, std::nullopt);
  return std::ssize(effects);
}

}  // namespace causalgan
