#include "run/use/counterfactuals.h"
#include "core/error.h"
#include "core/text.h"
#include "data/dataset.h"
#include "data/tables/thousands.h"
#include "query/label_csv.h"
#include "report/figures.h"
#include "run/use/sharing.h"

namespace causalgan {
namespace {

constexpr std::int64_t kRowsInBlock = 8192;

/// Writes CSV with a factual and a counterfactual row for each generated individual.
void write_pairs(WorldSampler& sampler, const Schema& schema, const Query& seen,
                 const Query& action, std::int64_t count, const TextSink& sink) {
  const LabelCsv before(schema, seen);
  const LabelCsv after(schema, action);
  std::string text = "individual,world," + before.header();
  for (std::int64_t first = 0; first < count; first += kRowsInBlock) {
    const std::int64_t rows = std::min(kRowsInBlock, count - first);
    const auto [factual, counterfactual] = sampler.next(rows);
    for (std::int64_t r = 0; r < rows; ++r) {
      text += fmt::format("{},factual,", first + r);
      before.append_rows(std::span(factual).subspan(r * schema.size(), schema.size()), text);
      text += fmt::format("{},counterfactual", first + r);
      for (std::size_t n = 0, i = r * schema.size(); n < schema.size(); ++n, ++i) {
        text +=
            ',' + (counterfactual[i] == factual[i] ? before : after).field(n, counterfactual[i]);
      }
      text += '\n';
    }
    sink(std::exchange(text, ""));
  }
}

/// Writes the counterfactual rows as CSV. A continuous value that did not change is taken from
/// `columns`, so that it keeps all of its digits.
void write_changed_rows(const std::vector<Column>& columns, const Worlds& worlds,
                        const Schema& schema, const Query& action, const TextSink& sink) {
  const LabelCsv csv(schema, action);
  sink(csv.header());
  for (std::size_t i = 0; i < worlds.factual.size();) {
    std::string line;
    for (std::size_t n = 0; n < schema.size(); ++n, ++i) {
      const bool stays = !schema[n].is_discrete() && worlds.counterfactual[i] == worlds.factual[i];
      const std::optional<double> number =
          stays ? parse_number(columns[n].cell(static_cast<std::int64_t>(i / schema.size())))
                : std::nullopt;
      line += (number ? fmt::to_string(*number) : csv.field(n, worlds.counterfactual[i])) + ',';
    }
    line.back() = '\n';
    sink(line);
  }
}

void write_world_grid(const TrainedRun& run, const Worlds& worlds, const Query& action,
                      const CounterfactualOptions& options) {
  write_picture(options.out,
                draw_grid(draw_worlds(run.pictures(), worlds, action.interventions, options.seed)));
}

CounterfactualResult write_for_observed(const TrainedRun& run, const Query& action,
                                        const CounterfactualOptions& options,
                                        const TextSink& sink) {
  const Schema& schema = run.record.schema;
  const std::vector<std::string> names = variable_names(schema);
  const Dataset dataset = open_dataset(options.rows, names);
  std::vector<Column> columns = read_node_columns(dataset.table, names, run.folder.path.string());
  for (std::size_t n = 0; n < schema.size(); ++n) {
    if (!schema[n].is_discrete()) drop_thousands_separators(columns[n]);
  }
  const Labels labels = make_labels(columns, schema, dataset.table.source());
  const std::int64_t count =
      options.count > 0 ? std::min(options.count, labels.rows()) : labels.rows();
  Worlds worlds{{labels.values.begin(), labels.values.begin() + count * std::ssize(schema)}, {}};
  worlds.counterfactual = act_on_rows(run, action, worlds.factual, options.seed);
  if (output_form(options.out) == OutputForm::picture) {
    require_fits_in_grid(2 * count, run.pictures().options.longer_side());
    write_world_grid(run, worlds, action, options);
  } else {
    write_text(options.out, sink, [&](const TextSink& to) {
      write_changed_rows(columns, worlds, schema, action, to);
    });
  }
  return {count, {}};
}

CounterfactualResult write_for_generated(const TrainedRun& run, const Query& action,
                                         const CounterfactualOptions& options,
                                         const TextSink& sink) {
  const Schema& schema = run.record.schema;
  const Query seen = parse_query(schema, {}, options.evidence);
  const std::int64_t count = options.count > 0 ? options.count : 64;
  WorldSampler sampler(run.controller, action.interventions, seen.evidence, options.seed);
  sampler.warn();
  run.warn_about_counterfactuals(action, WorldSampler(sampler).next(1000).counterfactual,
                                 /*were_observed=*/false);
  if (output_form(options.out) == OutputForm::picture) {
    require_fits_in_grid(2 * count, run.pictures().options.longer_side());
    write_world_grid(run, sampler.next(count), action, options);
  } else {
    write_text(options.out, sink,
               [&](const TextSink& to) { write_pairs(sampler, schema, seen, action, count, to); });
  }
  attach_statement(options.out, run.ledger);
  return {count, {}};
}

}  // namespace

std::vector<float> act_on_rows(const TrainedRun& run, const Query& action,
                               std::span<const float> observed, std::uint64_t seed) {
  std::vector<float> changed =
      counterfactual_rows(run.controller, observed, action.interventions, seed);
  run.warn_about_counterfactuals(action, changed, /*were_observed=*/true);
  return changed;
}

CounterfactualResult write_counterfactuals(const TrainedRun& run,
                                           const CounterfactualOptions& options,
                                           const TextSink& sink) {
  const Query action = parse_query(run.record.schema, options.interventions, {});
  if ((output_form(options.out) == OutputForm::folder) != options.has_real_pictures()) {
    throw InputError("{}",
                     options.has_real_pictures()
                         ? "real pictures need --out FOLDER/"
                         : "--out takes a folder only with --data. Name a .csv or a .png file.");
  }
  if (options.rows.empty() && !options.has_real_pictures())
    return write_for_generated(run, action, options, sink);

  require_outside_private_run(run, options.out);
  if (std::error_code absent; fs::equivalent(options.out, options.rows, absent))
    throw InputError("--out {} would overwrite the observed rows", options.out);
  const CounterfactualResult result = options.rows.empty()
                                          ? write_real_counterfactuals(run, action, options)
                                          : write_for_observed(run, action, options, sink);
  attach_statement(options.out, std::nullopt);
  return result;
}

}  // namespace causalgan
