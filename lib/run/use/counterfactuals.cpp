#include "causalgan/run/use/counterfactuals.h"
#include <fmt/ranges.h>
#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/text.h"
#include "causalgan/data/dataset.h"
#include "causalgan/image/figures/figures.h"
#include "causalgan/run/plan/loading.h"
#include "causalgan/run/store/covered_places.h"
#include "causalgan/run/use/individuals.h"
#include "causalgan/run/use/pair_folder.h"
#include "causalgan/run/use/sharing.h"
#include "causalgan/run/use/unidentified.h"
#include "causalgan/scm/query/label_csv.h"
#include "causalgan/scm/query/twin_network.h"

namespace causalgan {
namespace {

constexpr std::int64_t kRowsInBlock = 8192;
constexpr std::int64_t kImagesInBlock = 64;

/// Writes CSV with a factual and a counterfactual row for each generated individual.
void write_pairs(WorldSampler& sampler, const Schema& schema, const Query& seen,
                 const Query& action, std::int64_t count, const TextSink& sink) {
  const LabelCsv before(schema, seen);
  const LabelCsv after(schema, action);
  std::string text = fmt::format("{},{},{}", unused_name("individual", variable_names(schema)),
                                 unused_name("world", variable_names(schema)), before.header());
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

/// Draws the images of individuals from number `first` on, and adds them to `folder`. `fields`
/// gives the cells of one of these rows.
void add_drawn_pairs(const Generator& generator, const Worlds& worlds, std::int64_t first,
                     std::uint64_t seed, const std::function<std::string(std::int64_t)>& fields,
                     PairFolder& folder) {
  const std::vector<Image> before = generator.draw(worlds.factual, seed, first);
  const std::vector<Image> after = generator.draw(worlds.counterfactual, seed, first);
  for (std::int64_t r = 0; r < std::ssize(before); ++r)
    folder.add(before[r], nullptr, after[r], fields(r));
}

void write_generated_folder(const TrainedRun& run, WorldSampler& sampler, const Query& seen,
                            const Actions& actions, std::int64_t count,
                            const CounterfactualOptions& options) {
  const Query& action = actions.shared();
  const Schema& schema = run.record.schema;
  const Generator& generator = run.images();
  const LabelCsv before(schema, seen);
  const LabelCsv after(schema, action);
  std::vector<std::string> names = variable_names(schema);
  std::ranges::copy(factual_column_names(schema), std::back_inserter(names));
  std::ranges::transform(names, names.begin(), csv_field);
  PairFolder folder(options.out, fmt::to_string(fmt::join(names, ",")), actions.describe());
  for (std::int64_t first = 0; first < count; first += kImagesInBlock) {
    const Worlds worlds = sampler.next(std::min(kImagesInBlock, count - first));
    const auto fields = [&](std::int64_t r) {
      std::vector<std::string> cells(names.size());
      for (std::size_t n = 0, i = r * schema.size(); n < schema.size(); ++n, ++i) {
        const float value = worlds.counterfactual[i];
        cells[n] = (value == worlds.factual[i] ? before : after).field(n, value);
        cells[schema.size() + n] = before.field(n, worlds.factual[i]);
      }
      return fmt::to_string(fmt::join(cells, ","));
    };
    add_drawn_pairs(generator, worlds, first, options.seed, fields, folder);
  }
  folder.commit();
}

Worlds worlds_of(const Individuals& individuals, std::int64_t first, std::int64_t count) {
  const std::span before = individuals.before(first, count);
  const std::span after = individuals.after(first, count);
  return {{before.begin(), before.end()}, {after.begin(), after.end()}};
}

void write_observed_folder(const TrainedRun& run, const Individuals& individuals,
                           const CounterfactualOptions& options) {
  const Generator& generator = run.images();
  std::vector<std::string> own = factual_column_names(run.record.schema);
  PairFolder folder(options.out, individuals.header(own, {"file_name"}),
                    individuals.actions().describe());
  for (std::int64_t first = 0; first < individuals.count(); first += kImagesInBlock) {
    const auto fields = [&](std::int64_t r) {
      for (const int n : all_nodes(run.record.schema))
        own[n] = individuals.field_before(first + r, n);
      return individuals.line(first + r, own);
    };
    const std::int64_t rows = std::min(kImagesInBlock, individuals.count() - first);
    add_drawn_pairs(generator, worlds_of(individuals, first, rows), first, options.seed, fields,
                    folder);
  }
  folder.commit();
}

void write_world_grid(const TrainedRun& run, const Worlds& worlds, const Actions& actions,
                      const CounterfactualOptions& options) {
  std::array panels = draw_worlds(run.images(), worlds, {}, options.seed);
  panels.back().caption += actions.describe();
  write_image(options.out, draw_grid(panels));
}

CounterfactualResult write_for_observed(const TrainedRun& run, const CounterfactualOptions& options,
                                        const TextSink& sink) {
  DataOptions reading = dataset_options_for(run.record, options.rows);
  reading.conditions.clear();  // Every row that the user names gets an answer.
  const Dataset dataset =
      open_dataset(options.rows, variable_names(run.record.schema), Reading::together, reading);
  Individuals individuals(run, dataset.table, options.interventions, options.evidence,
                          /*has_images=*/false, options.scenario);
  const Labels& labels = individuals.table_labels();
  const std::int64_t most = options.count > 0 ? options.count : labels.rows();
  for (std::int64_t row = 0; row < labels.rows() && individuals.count() < most; ++row) {
    if (individuals.may_match(labels.row(row))) individuals.take(row, labels.row(row));
  }
  individuals.act(options.seed);
  const std::int64_t count = individuals.count();
  if (const OutputForm form = output_form(options.out); form == OutputForm::image) {
    require_fits_in_grid(2 * count, run.images().options.longer_side());
    write_world_grid(run, worlds_of(individuals, 0, count), individuals.actions(), options);
  } else if (form == OutputForm::folder) {
    write_observed_folder(run, individuals, options);
  } else {
    write_text(options.out, sink, [&](const TextSink& to) {
      to(individuals.header() + '\n');
      for (std::int64_t i = 0; i < count; ++i) to(individuals.line(i) + '\n');
    });
  }
  mark_unidentified(options.out, individuals.actions().mark());
  return {count, {}};
}

CounterfactualResult write_for_generated(const TrainedRun& run,
                                         const CounterfactualOptions& options,
                                         const TextSink& sink) {
  const Schema& schema = run.record.schema;
  require_true_statements("--out", options.out, run.ledger);
  const Actions actions(schema, options.interventions, nullptr, options.scenario);
  const Query& action = actions.shared();
  const Query seen = parse_query(schema, {}, options.evidence);
  const std::int64_t count = options.count > 0 ? options.count : 64;
  WorldSampler sampler(run.scm, action.interventions, seen.evidence, options.seed, action.changes);
  sampler.warn();
  run.warn_about_counterfactuals(action, WorldSampler(sampler).next(1000).counterfactual,
                                 /*were_observed=*/false);
  if (output_form(options.out) == OutputForm::image) {
    require_fits_in_grid(2 * count, run.images().options.longer_side());
    write_world_grid(run, sampler.next(count), actions, options);
  } else if (output_form(options.out) == OutputForm::folder) {
    write_generated_folder(run, sampler, seen, actions, count, options);
  } else {
    write_text(options.out, sink,
               [&](const TextSink& to) { write_pairs(sampler, schema, seen, action, count, to); });
  }
  attach_statement(options.out, run.ledger);
  mark_unidentified(options.out, actions.mark());
  return {count, {}};
}

}  // namespace

CounterfactualResult write_counterfactuals(const TrainedRun& run,
                                           const CounterfactualOptions& options,
                                           const TextSink& sink) {
  if (!options.scenario.before.empty()) {
    CounterfactualOptions merged = options;
    std::ranges::copy(std::exchange(merged.scenario.before, {}),
                      std::back_inserter(merged.evidence));
    return write_counterfactuals(run, merged, sink);
  }
  if (options.has_real_images() && output_form(options.out) != OutputForm::folder)
    throw InputError("real pictures need --out FOLDER/");
  if (options.rows.empty() && !options.has_real_images())
    return write_for_generated(run, options, sink);

  require_outside_private_run(run, options.out);
  if (std::error_code absent; fs::equivalent(options.out, options.rows, absent))
    throw InputError("--out {} would overwrite the observed rows", options.out);
  const CounterfactualResult result = options.rows.empty()
                                          ? write_real_counterfactuals(run, {}, options)
                                          : write_for_observed(run, options, sink);
  attach_statement(options.out, std::nullopt);
  return result;
}

}  // namespace causalgan
