#include "causalgan/run/use/evaluation.h"
#include "causalgan/causalgan.h"
#include "causalgan/core/file_tree.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/text.h"
#include "causalgan/data/batch_plan.h"
#include "causalgan/data/demo/demo.h"
#include "causalgan/image/scores/edit_scores.h"
#include "causalgan/run/plan/loading.h"
#include "causalgan/run/plan/packing.h"
#include "causalgan/scm/regression/observed_rows.h"

namespace causalgan {
namespace {

/// Loads the data's images in random order. It takes at most 100,000 images or 1 GB, so that
/// they fit in memory with ease.
ImageSet load_images(const LoadedData& data, const RunRecord& record, std::uint64_t seed) {
  constexpr std::size_t kMostBytes = 1'000'000'000;
  const Framing framing = framing_of(record.options);
  // Data that has gone, as that from Python does, must not leave a copy of its images behind.
  std::optional<TemporaryFolder> cache;
  Invocation invocation = record.invocation;
  if (record.options.data != kDemoName && !path_exists(record.options.data))
    invocation.cache_dir = cache.emplace().path().string();
  const std::shared_ptr<PackedImages> pack =
      data.packed ? data.packed : pack_images(*data.images, framing, invocation, {});
  if (record.options.privacy.is_on()) pack->remove_file();
  pack->select(data.rows);
  std::vector<std::int64_t> order;
  BatchPlan(data.labels.rows(),
            static_cast<std::int64_t>(std::min<std::size_t>(kMostBytes / framing.bytes(), 100'000)),
            seed)
      .real_rows(1, order);
  ImageSet set{{}, {data.labels.schema, data.labels.gather(order)}};
  for (const std::int64_t row : order) set.images.push_back(pack->image(row));
  return set;
}

}  // namespace

Evaluation evaluate(const TrainedRun& run, const EvaluationOptions& options) {
  const bool with_images = run.generator && !options.labels_only;
  ImageScoring scoring = options.scoring;
  if (!options.features.empty()) {
    if (!with_images) throw InputError("--features is for pictures, and this evaluation has none");
    scoring.features = load_script_features(options.features, run.images().weights.device());
  }
  std::error_code absent;
  const bool is_own = options.has_moved || options.data.empty() ||
                      options.data == run.record.options.data ||
                      fs::equivalent(options.data, run.record.options.data, absent);
  DataChoice choice{options.data, with_images, /*held_out=*/false, /*all_rows=*/!is_own};
  const LoadedData data = load_run_data(run.folder, run.record, choice);
  // The run's hash covers incomplete rows too if it modelled them, and scores leave those out.
  if (const RunRecord& record = run.record;
      options.has_moved && !record.labels_hash.empty() &&
      record.options.missing != Missing::model && !record.options.skip_bad_images &&
      hash_hex(as_chars(std::span(data.labels.values))) != record.labels_hash)
    throw InputError("{} does not have the labels that the run trained on", options.data);
  const Labels weighted{data.labels.schema, data.labels.gather(rows_by_weight(data.weights))};
  Evaluation evaluation{
      score_labels(run.scm, data.weights.empty() ? data.labels : weighted, scoring.seed),
      {},
      is_own && (run.record.held_out_rows > 1 || run.record.held_out_rows == kUncounted)};
  if (!with_images) return evaluation;

  ImageSet training = load_images(data, run.record, scoring.seed);
  choice.held_out = true;
  const ImageSet held_out =
      evaluation.has_unseen_images
          ? load_images(load_run_data(run.folder, run.record, choice), run.record, scoring.seed)
          : training.split_off(std::min<std::int64_t>(training.size() / 5, 5000));
  if (training.size() < 6 || held_out.size() < 2) {
    throw InputError("{} are too few to evaluate pictures on; it takes 10. Pass --labels-only.",
                     count_of(data.labels.rows(), "row"));
  }
  if (run.editor) {
    scoring.with_classifier = [&](const Classifier& classifier) {
      RealEditScores edits = score_real_edits(
          run.scm, *run.editor, classifier, held_out.first(scoring.count), training, scoring.seed);
      edits.are_unseen = evaluation.has_unseen_images || !is_own;
      evaluation.edits = std::make_shared<const RealEditScores>(std::move(edits));
    };
  }
  evaluation.images = score_images(run.scm, run.images(), training, held_out, scoring);
  if (is_own && !evaluation.has_unseen_images) {
    evaluation.images->warnings.emplace_back(
        "the run held nothing out (see --holdout), so the held-out pictures here are new to the "
        "classifier, but not to the run's networks");
  }
  return evaluation;
}

}  // namespace causalgan
