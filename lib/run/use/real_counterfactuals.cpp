#include <fmt/ranges.h>

#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/sources/label_files.h"
#include "causalgan/image/editor/editor.h"
#include "causalgan/image/gan/inversion.h"
#include "causalgan/run/plan/holding_out.h"
#include "causalgan/run/plan/loading.h"
#include "causalgan/run/use/counterfactuals.h"
#include "causalgan/run/use/individuals.h"
#include "causalgan/run/use/label_guesser.h"
#include "causalgan/run/use/pair_folder.h"
#include "causalgan/run/use/sharing.h"
#include "causalgan/run/use/unidentified.h"

namespace causalgan {
namespace {

/// Opens a dataset, or else makes one without labels of an image or of a folder of images.
Dataset open_individuals(const TrainedRun& run, const std::string& data) {
  const fs::path path = data;
  const bool is_folder = fs::is_directory(path);
  const std::vector<fs::path> entries = is_folder ? visible_entries(path) : std::vector{path};
  const auto is_image = [](const fs::path& entry) { return is_image_name(entry.string()); };
  const auto may_hold_labels = [](const fs::path& entry) {
    return fs::is_directory(entry) || is_table_name(entry.native()) ||
           entry.filename() == "dataset.json" || entry.stem() == "list_attr_celeba";
  };
  if (!fs::exists(path) || std::ranges::none_of(entries, is_image) ||
      std::ranges::any_of(entries, may_hold_labels) ||
      (is_folder && !run.record.options.dataset.name_pattern.empty()))
    return open_run_dataset(run.folder, run.record, data);
  // The commas keep the reader from taking a space in a name for the separator.
  const std::vector<std::string> names = {"file_name"};
  std::string text = "file_name,\n";
  for (const fs::path& entry : entries) {
    if (is_image(entry)) text += csv_field(entry.filename().string()) + ",\n";
  }
  return {.layout = Dataset::Layout::table,
          .root = is_folder ? path : fs::absolute(path).parent_path(),
          .table = Table(text, data, names),
          .options = {.array_channels = run.record.options.dataset.array_channels}};
}

/// Takes the first `count` individuals who match `--given`, and predicts the labels that they lack.
void choose_individuals(const TrainedRun& run, const ImageSource& images,
                        const std::vector<bool>& eligible, std::int64_t count, std::uint64_t seed,
                        Individuals& individuals) {
  LabelGuesser guesser(run, seed);
  BadImages bad;
  for (std::int64_t row = 0; row < std::ssize(eligible) && individuals.count() < count; ++row) {
    const std::span<const float> known = individuals.table_labels().row(row);
    if (!eligible[row] || !individuals.may_match(known)) continue;
    Image image;
    try {
      image = load_framed(images, row, framing_of(run.record.options));
    } catch (const InputError& error) {
      if (!run.record.options.skip_bad_images) throw;
      bad[row] = error.what();
      continue;
    }
    const std::vector<float> labels = guesser.complete(known, image, row);
    if (individuals.may_match(labels)) individuals.take(row, labels);
  }
  if (!bad.empty()) {
    log_warning("left out {} with an image that cannot be used:{}",
                count_of(std::ssize(bad), "row"), list_bad_images(bad));
  }
}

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

struct Edits {
  std::vector<Image> reconstructions;
  std::vector<Image> counterfactuals;
};

/// Without an editor, the generator redraws each image with the old labels and with the new ones,
/// and the difference between the two is added to the original.
Edits add_drawn_difference(const Generator& generator, const std::vector<Image>& originals,
                           std::span<const float> before, std::span<const float> after,
                           const CounterfactualOptions& options) {
  const at::Tensor noise = find_noise(generator, originals, before, options.steps, options.seed);
  Edits edits{draw_with_noise(generator, before, noise), originals};
  const std::vector<Image> redrawn = draw_with_noise(generator, after, noise);
  for (std::size_t r = 0; r < originals.size(); ++r) {
    for (std::size_t i = 0; std::uint8_t& byte : edits.counterfactuals[r].pixels) {
      byte = static_cast<std::uint8_t>(
          std::clamp(byte + redrawn[r].pixels[i] - edits.reconstructions[r].pixels[i], 0, 255));
      ++i;
    }
  }
  return edits;
}

void tell_of_missing_editor(const TrainedRun& run) {
  log_warning(
      "{0} has no editor, so the generator's change is added to each picture, which is slow and "
      "fits it only roughly. To train one: causalgan train --resume --editor --out {1}",
      run.folder.path.string(),
      run.record.exported ? "ORIGINAL_RUN" : shell_word(run.folder.path.string()));
}

}  // namespace

CounterfactualResult write_real_counterfactuals(const TrainedRun& run, const Query& action,
                                                const CounterfactualOptions& options) {
  constexpr std::int64_t kAtOnce = 64;
  const Schema& schema = run.record.schema;
  const Generator& generator = run.images();
  const Dataset dataset = open_individuals(run, options.data);
  std::vector<std::string> interventions = options.interventions;
  if (!action.interventions.empty()) interventions.clear();
  for (const Assignment& set : action.interventions) interventions.push_back(set.describe(schema));
  Individuals individuals(run, dataset.table, interventions, options.evidence,
                          /*has_images=*/true, options.scenario);
  const std::int64_t all = individuals.table_labels().rows();
  const std::unique_ptr<ImageSource> images = open_images(dataset, run.record.options.window);
  require_image_count(dataset, *images, all);
  std::vector<bool> eligible = options.held_out
                                   ? rows_held_out_by_run(run.folder, run.record, dataset)
                                   : std::vector(all, true);
  for (std::int64_t row = 0; row < all; ++row)
    eligible[row] = eligible[row] && dataset.is_chosen(row);
  if (std::ranges::count(eligible, true) == 0) {
    throw InputError("the run holds no row of {} out. Train with --holdout, or name other data.",
                     dataset.table.source());
  }
  choose_individuals(run, *images, eligible, options.count > 0 ? options.count : 64, options.seed,
                     individuals);
  individuals.act(options.seed);
  tell_of_predictions(individuals);
  if (!run.editor) tell_of_missing_editor(run);

  std::vector<std::string> own = factual_column_names(schema);
  own.push_back(unused_name("predicted", variable_names(schema)));
  const std::string source = unused_name("source", variable_names(schema));
  const std::string distance = unused_name("reconstruction_error", variable_names(schema));
  PairFolder folder(options.out,
                    fmt::format("{},{},{}", source, distance,
                                individuals.header(own, {"file_name", source, distance})),
                    individuals.actions().describe());
  const std::int64_t count = individuals.count();
  double errors = 0;
  for (std::int64_t first = 0; first < count; first += kAtOnce) {
    const std::int64_t rows = std::min(kAtOnce, count - first);
    std::vector<Image> originals(rows);
    for (std::int64_t r = 0; r < rows; ++r)
      originals[r] =
          load_framed(*images, individuals.table_row(first + r), framing_of(run.record.options));
    const std::span before = individuals.before(first, rows);
    const std::span after = individuals.after(first, rows);
    const auto [reconstructions, counterfactuals] =
        run.editor ? Edits{originals, run.editor->edit(originals, before, after)}
                   : add_drawn_difference(generator, originals, before, after, options);
    for (std::int64_t r = 0, i = first; r < rows; ++r, ++i) {
      for (const int n : all_nodes(schema)) own[n] = individuals.field_before(i, n);
      own.back() = csv_field(fmt::to_string(fmt::join(individuals.gaps(i), ";")));
      const double error = pixel_distance(originals[r], reconstructions[r]);
      errors += error;
      folder.add(originals[r], &reconstructions[r], counterfactuals[r],
                 fmt::format("{},{:.4f},{}", csv_field(images->name(individuals.table_row(i))),
                             error, individuals.line(i, own)));
    }
    log_progress("pictures", first + rows, count);
    if (!run.editor) log_info("{} of {}", first + rows, count_of(count, "picture"));
  }
  if (run.ledger)
    write_file_atomically(fs::path(options.out) / "NOT-PRIVATE.txt",
                          fmt::format("{}\n", kNotCovered));
  folder.commit();
  mark_unidentified(options.out, individuals.actions().mark());
  return {count, errors / static_cast<double>(count)};
}

}  // namespace causalgan
