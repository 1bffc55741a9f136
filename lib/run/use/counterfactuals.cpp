#include "causalgan/run/use/counterfactuals.h"
#include <fmt/ranges.h>
#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/text.h"
#include "causalgan/data/dataset.h"
#include "causalgan/image/figures/grid.h"
#include "causalgan/run/plan/loading.h"
#include "causalgan/run/store/covered_places.h"
#include "causalgan/run/use/individuals.h"
#include "causalgan/run/use/pair_folder.h"
#include "causalgan/run/use/sharing.h"
#include "causalgan/run/use/unidentified.h"
#include "causalgan/scm/query/counterfactual.h"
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

/// Draws each individual's two images once, for the folder and the grid.
class PairImages {
 public:
  /// `header` is that of the folder's table, as for PairFolder.
  PairImages(const TrainedRun& run, const Outputs& outputs, const std::string& header,
             const Actions& actions, std::int64_t count, std::uint64_t seed)
      : generator_(run.images()), grid_(outputs.grid), seed_(seed) {
    panels_.front().caption = "as they are";
    panels_.back().caption = "the same, after " + actions.describe();
    if (grid_) require_fits_in_grid(2 * count, generator_.options.longer_side());
    if (outputs.folder)
      folder_.emplace(*outputs.folder, header, actions.describe(), /*is_real=*/false);
  }

  /// Adds the individuals from number `first` on. `fields` gives the cells of one of these rows.
  void add(const Worlds& worlds, std::int64_t first,
           const std::function<std::string(std::int64_t)>& fields) {
    const std::vector<Image> before = generator_.draw(worlds.factual, seed_, first);
    const std::vector<Image> after = generator_.draw(worlds.counterfactual, seed_, first);
    for (std::int64_t r = 0; r < std::ssize(before); ++r) {
      if (folder_) folder_->add(before[r], after[r], fields(r));
      if (!grid_) continue;
      panels_.front().images.push_back(before[r]);
      panels_.back().images.push_back(after[r]);
    }
  }

  void commit() {
    if (folder_) folder_->commit();
    if (grid_) write_image(*grid_, draw_grid(panels_));
  }

 private:
  const Generator& generator_;
  std::optional<fs::path> grid_;
  std::uint64_t seed_;
  std::optional<PairFolder> folder_;
  std::array<Panel, 2> panels_;
};

void write_generated_images(const TrainedRun& run, WorldSampler sampler, const Query& seen,
                            const Actions& actions, std::int64_t count, std::uint64_t seed,
                            const Outputs& outputs) {
  const Query& action = actions.shared();
  const Schema& schema = run.record.schema;
  const LabelCsv before(schema, seen);
  const LabelCsv after(schema, action);
  std::vector<std::string> names = variable_names(schema);
  std::ranges::copy(factual_column_names(schema), std::back_inserter(names));
  std::ranges::transform(names, names.begin(), csv_field);
  PairImages images(run, outputs, fmt::to_string(fmt::join(names, ",")), actions, count, seed);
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
    images.add(worlds, first, fields);
  }
  images.commit();
}

Worlds worlds_of(const Individuals& individuals, std::int64_t first, std::int64_t count) {
  const std::span before = individuals.before(first, count);
  const std::span after = individuals.after(first, count);
  return {{before.begin(), before.end()}, {after.begin(), after.end()}};
}

void write_observed_images(const TrainedRun& run, const Individuals& individuals,
                           std::uint64_t seed, const Outputs& outputs) {
  std::vector<std::string> own = factual_column_names(run.record.schema);
  PairImages images(run, outputs, individuals.header(own, {"file_name"}), individuals.actions(),
                    individuals.count(), seed);
  for (std::int64_t first = 0; first < individuals.count(); first += kImagesInBlock) {
    const auto fields = [&](std::int64_t r) {
      for (const int n : all_nodes(run.record.schema))
        own[n] = individuals.field_before(first + r, n);
      return individuals.line(first + r, own);
    };
    const std::int64_t rows = std::min(kImagesInBlock, individuals.count() - first);
    images.add(worlds_of(individuals, first, rows), first, fields);
  }
  images.commit();
}

CounterfactualResult write_for_observed(const TrainedRun& run, const CounterfactualOptions& options,
                                        const Outputs& outputs, const TextSink& sink) {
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
  if (outputs.shows_images()) write_observed_images(run, individuals, options.seed, outputs);
  if (outputs.table) {
    write_text(*outputs.table, sink, [&](const TextSink& to) {
      to(individuals.header() + '\n');
      for (std::int64_t i = 0; i < count; ++i) to(individuals.line(i) + '\n');
    });
  }
  for (const auto& [flag, path] : outputs.places)
    mark_unidentified(path, individuals.actions().mark());
  return {count, {}};
}

CounterfactualResult write_for_generated(const TrainedRun& run,
                                         const CounterfactualOptions& options,
                                         const Outputs& outputs, const TextSink& sink) {
  const Schema& schema = run.record.schema;
  for (const auto& [flag, path] : outputs.places) require_true_statements(flag, path, run.ledger);
  const Actions actions(schema, options.interventions, nullptr, options.scenario);
  const Query& action = actions.shared();
  const Query seen = parse_query(schema, {}, options.evidence);
  const std::int64_t count = options.count > 0 ? options.count : 64;
  WorldSampler sampler(run.scm, action.interventions, seen.evidence, options.seed, action.changes);
  sampler.warn();
  run.warn_about_counterfactuals(action, WorldSampler(sampler).next(1000).counterfactual,
                                 /*were_observed=*/false);
  if (outputs.shows_images())
    write_generated_images(run, sampler, seen, actions, count, options.seed, outputs);
  if (outputs.table) {
    write_text(*outputs.table, sink,
               [&](const TextSink& to) { write_pairs(sampler, schema, seen, action, count, to); });
  }
  for (const auto& [flag, path] : outputs.places) {
    attach_statement(path, run.ledger);
    mark_unidentified(path, actions.mark());
  }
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
  const Outputs outputs(options.out, options.also);
  if (options.has_real_images() && (outputs.table || outputs.grid))
    throw InputError("real pictures need --out FOLDER/, and have no other form");
  if (options.full_size && !options.has_real_images())
    throw InputError("--full-size applies only to real pictures, from --data or --held-out");
  if (options.rows.empty() && !options.has_real_images())
    return write_for_generated(run, options, outputs, sink);

  for (const auto& [flag, path] : outputs.places) {
    require_outside_private_run(run, path);
    if (std::error_code absent; fs::equivalent(path, options.rows, absent))
      throw InputError("{} {} would overwrite the observed rows", flag, path.string());
  }
  const CounterfactualResult result = options.rows.empty()
                                          ? write_real_counterfactuals(run, options)
                                          : write_for_observed(run, options, outputs, sink);
  for (const auto& [flag, path] : outputs.places) attach_statement(path, std::nullopt);
  return result;
}

}  // namespace causalgan
