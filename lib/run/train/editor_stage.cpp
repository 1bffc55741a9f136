#include <fmt/format.h>

#include "causalgan/core/log.h"
#include "causalgan/data/images/decoding.h"
#include "causalgan/image/editor/objective.h"
#include "causalgan/image/scores/edit_scores.h"
#include "causalgan/run/plan/placing.h"
#include "causalgan/run/store/edit_scores_file.h"
#include "causalgan/run/store/weights.h"
#include "causalgan/run/train/stage_training.h"
#include "causalgan/scm/query/label_sampler.h"

// The stage that learns to edit images.
namespace causalgan {
namespace {

/// A generator's images for given labels.
class DrawnImages final : public ImageSource {
 public:
  DrawnImages(const Generator& generator, const Labels& labels, std::uint64_t seed)
      : images_(generator.draw(labels.values, seed, 0)) {}

  std::int64_t rows() const override { return std::ssize(images_); }
  std::string identity() const override { return "generated"; }
  std::string fingerprint() const override { return identity(); }
  std::string name(std::int64_t row) const override { return fmt::format("sample {}", row); }
  Image load(std::int64_t row) const override { return images_[row]; }

 private:
  std::vector<Image> images_;
};

/// What a private run's editor learns from. It is made from the private networks alone.
struct DrawnData {
  DrawnData(const RunPlan& plan, const Scm& scm, const Generator& generator)
      : labels{plan.record.schema,
               LabelSampler(scm, {}, plan.options().seed).next(count_for(plan))},
        images(DrawnImages(generator, labels, plan.options().seed), uncropped(plan.framing()),
               folder.path(), 1) {}

  static std::int64_t count_for(const RunPlan& plan) {
    constexpr std::int64_t kMostBytes = 1'000'000'000;
    const auto fitting = static_cast<std::int64_t>(kMostBytes / plan.framing().bytes());
    return std::min<std::int64_t>(fitting, 20'000);
  }

  static Framing uncropped(Framing framing) {
    framing.crop = 0;
    return framing;
  }

  TemporaryFolder folder;
  Labels labels;
  PackedImages images;
};

/// Up to `count` images that have all their labels, in random order.
ImageSet some_of(const Labels& labels, std::int64_t count,
                 const std::function<Image(std::int64_t)>& load) {
  std::vector<std::int64_t> rows;
  BatchPlan(labels.rows(), count, /*seed=*/0).real_rows(1, rows);
  ImageSet set{{}, {labels.schema, labels.gather(rows)}};
  std::ranges::transform(rows, std::back_inserter(set.images), load);
  return set.whole_rows();
}

/// Up to `count` of the images that the run held out. A private run gets none.
ImageSet held_out_images(const RunPlan& plan, std::int64_t count) try {
  if (plan.privacy || plan.data.held_out_rows() < 1) return {};
  const QuietLog quiet;
  const LoadedData held =
      load_run_data(plan.folder, plan.record, {.data = "", .images = true, .held_out = true});
  return some_of(held.labels, count, [&](std::int64_t row) {
    return load_framed(*held.images, held.rows[row], plan.framing());
  });
} catch (const InputError& error) {
  log_warning("the editor is scored on training pictures, as the held-out ones cannot be read: {}",
              error.what());
  return {};
}

/// Scores the finished editor, in a small part of the stage's time.
void score_editor(const RunPlan& plan, const ImageData& data, const Editor& editor) {
  constexpr std::int64_t kFewest = 20;
  constexpr std::int64_t kMostTested = 1000;
  const RunOptions& options = plan.options();
  const auto fitting = static_cast<std::int64_t>(200'000'000 / plan.framing().bytes());
  ImageSet training = some_of(data.labels, std::min<std::int64_t>(fitting, 10'000),
                              [&](std::int64_t row) { return data.images.image(row); });
  if (training.size() < kFewest) return;
  ImageSet tested = held_out_images(plan, std::min(fitting, kMostTested));
  const bool are_unseen = tested.size() >= kFewest;
  if (!are_unseen) tested = training.split_off(std::min(training.size() / 5, kMostTested));
  const auto steps = static_cast<int>(std::min<std::int64_t>(options.editor_stage.steps / 8, 800));
  const Classifier classifier(training, steps, options.seed, plan.editor_placement.devices.front());
  RealEditScores scores =
      score_real_edits(data.scm, editor, classifier, tested, training, options.seed);
  scores.are_unseen = are_unseen;
  for (const std::string& warning : scores.warnings) log_warning("{}", warning);
  save_edit_scores(plan.folder, plan.record.schema, scores);
}

Position train_editor(StageTraining& training, const StageKind& kind) {
  if (!training.scm || !training.generator)
    throw std::logic_error("the editor's stage needs the two before it");
  const RunPlan& plan = training.plan;
  const RunOptions& options = plan.options();
  const Scm& scm = *training.scm;
  std::optional<DrawnData> drawn;
  if (plan.privacy) drawn.emplace(plan, scm, *training.generator);
  const ImageData data =
      drawn ? ImageData{drawn->labels, drawn->images, scm} : plan.data.image_data(scm);
  EditorObjective objective(data, options.gan, options.editor, options.seed,
                            plan.editor_placement.devices.front());
  Editor editor(plan.record.schema, options.gan, options.editor);
  const auto publish = [&](const Position& /*position*/) {
    editor.weights = objective.groups[EditorObjective::kEditor].sampling_weights().cpu();
    editor.discriminator_weights =
        objective.groups[EditorObjective::kDiscriminator].sampling_weights().cpu();
    fs::remove(plan.folder.edit_scores());  // They were those of other weights.
    save_editor(plan.folder.editor(), editor, training.receipt());
  };
  Stage stage =
      drawn ? training.begin_without_data(kind, data.labels.rows()) : training.begin(kind);
  stage.cools = true;
  const Position position = train_stage(
      objective, stage, {training.callbacks.on_step, training.callbacks.should_stop, publish});
  if (plan.ranks.leads() && !training.is_asked_to_stop()) score_editor(plan, data, editor);
  return position;
}

std::vector<std::string> describe_editor(const RunPlan& plan) {
  return {fmt::format("a U-Net of width {}, which learns from {}", plan.options().editor.width,
                      plan.privacy ? "generated pictures alone, and so costs no privacy budget"
                                   : "the real pictures")};
}

}  // namespace

StageKind editor_stage_kind() {
  return {.name = kEditorStage,
          .options = &RunOptions::editor_stage,
          .placement = &RunPlan::editor_placement,
          .is_in = [](const RunOptions& run) { return run.images && run.has_editor; },
          .fixes_earlier_stages = false,
          .batches_per_step = [](const RunOptions& run) { return run.privacy.is_on() ? 0.0 : 1.0; },
          .place = place_editor,
          .describe = describe_editor,
          .train = train_editor};
}

}  // namespace causalgan
