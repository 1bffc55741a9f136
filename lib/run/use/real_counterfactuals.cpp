#include <fmt/ranges.h>

#include <set>

#include "causalgan/core/encoding.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/run/store/edit_scores_file.h"
#include "causalgan/run/use/counterfactuals.h"
#include "causalgan/run/use/images_to_edit.h"
#include "causalgan/run/use/individuals.h"
#include "causalgan/run/use/pair_folder.h"
#include "causalgan/run/use/sharing.h"
#include "causalgan/run/use/unidentified.h"

namespace causalgan {
namespace {

void tell_of_predictions(const Individuals& individuals) {
  std::set<std::string> nodes;
  std::int64_t images = 0;
  for (std::int64_t i = 0; i < individuals.count(); ++i) {
    const std::vector<std::string> gaps = individuals.gaps(i);
    nodes.insert(gaps.begin(), gaps.end());
    images += gaps.empty() ? 0 : 1;
  }
  if (images == 0) return;
  log_warning(
      "the model predicted labels that {} lacked ({}). A wrong prediction gives a wrong edit. The "
      R"(column "predicted" of metadata.csv names them for each picture.)",
      count_of(images, "picture"), list_some(std::vector(nodes.begin(), nodes.end())));
}

/// The acted nodes of an individual whose old value was an unsure guess, as a cell of the table.
std::string unsure_actions(const Schema& schema, const Individuals& individuals,
                           const GuessedLabels& guess) {
  std::vector<std::string> names;
  for (const int n : individuals.actions().on_any_row().acted_nodes()) {
    if (guess.is_unsure[n]) names.push_back(schema[n].name);
  }
  return csv_field(fmt::to_string(fmt::join(names, ";")));
}

}  // namespace

std::vector<ScoredEdit> remembered_scores(const TrainedRun& run, std::span<const int> nodes,
                                          std::span<const float> before,
                                          std::span<const float> after) {
  const Schema& schema = run.record.schema;
  std::vector<ScoredEdit> found;
  // A private run's scores are those of generated images.
  const auto scores = run.ledger ? std::nullopt : read_edit_scores(run.folder, schema);
  if (!scores) return found;
  for (const NodeEditScores& scored : scores->nodes) {
    if (std::ranges::count(nodes, scored.node) == 0) continue;
    std::set<std::string> made;
    for (std::size_t i = scored.node; i < before.size(); i += schema.size()) {
      if (before[i] != after[i])
        made.insert(direction_of(schema[scored.node], before[i], after[i]));
    }
    for (const auto& [to, quality] : scored.directions) {
      if (made.contains(to)) found.push_back({schema[scored.node].name, to, quality});
    }
  }
  return found;
}

CounterfactualResult write_real_counterfactuals(const TrainedRun& run,
                                                const CounterfactualOptions& options) {
  const Schema& schema = run.record.schema;
  const ImagesToEdit images(run, {options.data, options.held_out, options.full_size});
  Individuals individuals(run, images.table(), options.interventions, options.evidence,
                          /*has_images=*/true, options.scenario);
  std::vector<GuessedLabels> guesses;
  images.visit(
      individuals.table_labels(), options.seed,
      [&](std::int64_t row) {
        return individuals.count() < (options.count > 0 ? options.count : 64) &&
               individuals.may_match(individuals.table_labels().row(row));
      },
      [&](std::int64_t row, const Image& /*image*/, GuessedLabels guess) {
        if (!individuals.may_match(guess.values)) return;
        individuals.take(row, guess.values);
        guesses.push_back(std::move(guess));
      });
  individuals.act(options.seed);
  tell_of_predictions(individuals);

  std::vector<std::string> own = factual_column_names(schema);
  for (const char* name : {"predicted", "unsure"})
    own.push_back(unused_name(name, variable_names(schema)));
  const std::string source = unused_name("source", variable_names(schema));
  const std::string distance = unused_name("reconstruction_error", variable_names(schema));
  PairFolder folder(options.out,
                    fmt::format("{},{},{}", source, distance,
                                individuals.header(own, {"file_name", source, distance})),
                    individuals.actions().describe(), /*is_real=*/true);
  const std::int64_t count = individuals.count();
  for (std::int64_t first = 0; first < count; first += ImagesToEdit::kAtOnce) {
    const std::int64_t rows = std::min(ImagesToEdit::kAtOnce, count - first);
    const ImagesToEdit::Originals originals =
        images.load(individuals.table_rows().subspan(first, rows));
    const std::vector<Image> edits =
        images.show(originals, run.editor->edit(originals.framed, individuals.before(first, rows),
                                                individuals.after(first, rows)));
    for (std::int64_t r = 0, i = first; r < rows; ++r, ++i) {
      for (const int n : all_nodes(schema)) own[n] = individuals.field_before(i, n);
      own[schema.size()] = csv_field(fmt::to_string(fmt::join(individuals.gaps(i), ";")));
      own.back() = unsure_actions(schema, individuals, guesses[i]);
      folder.add(originals.shown[r], edits[r],
                 fmt::format("{},,{}", csv_field(images.name(individuals.table_rows()[i])),
                             individuals.line(i, own)));
    }
    log_progress("pictures", first + rows, count);
  }
  mark_as_not_private(run, options.out);
  folder.commit();
  mark_unidentified(options.out, individuals.actions().mark());
  return {count, remembered_scores(run, individuals.actions().on_any_row().acted_nodes(),
                                   individuals.before(0, count), individuals.after(0, count))};
}

}  // namespace causalgan
