#include "causalgan/run/train/start_stage.h"

#include "causalgan/core/log.h"
#include "causalgan/image/gan/start/start_objective.h"
#include "causalgan/privacy/release.h"
#include "causalgan/run/plan/placing.h"
#include "causalgan/run/store/weights.h"

// The stage of a private run that teaches the generator what noisy statistics say of the images.
namespace causalgan {
namespace {

Position train_start(StageTraining& training, const StageKind& kind) {
  if (!training.scm) throw std::logic_error("the generator's start needs a controller");
  const RunPlan& plan = training.plan;
  const RunOptions& options = plan.options();
  const Scm& scm = *training.scm;
  if (plan.ranks.any(plan.ranks.leads() && plan.folder.has_begun_after(kind.name)))
    return {.step = options.start_stage.steps, .finished = true};

  const ImageStatisticsModel model = released_statistics_model(training);
  StartObjective objective(scm, options.gan, model.painter(options.gan), options.seed,
                           plan.start_placement.devices.front());
  put_score_mixture(model, objective.generator.layout(), objective.groups.front().weights);
  const auto publish = [&](const Position& /*position*/) {
    save_weights(plan.folder.start(), objective.generator.layout(),
                 objective.groups.front().weights, training.receipt());
  };
  return train_stage(objective, training.begin_without_data(kind, 1),
                     {training.callbacks.on_step, training.callbacks.should_stop, publish});
}

}  // namespace

ImageStatisticsModel released_statistics_model(StageTraining& training) {
  if (!training.scm) throw std::logic_error("the pictures' statistics need a controller");
  const Scm& scm = *training.scm;
  const TensorFile file = training.release_once(kImagesCharge, [&](const Charge& charge) {
    log_info("start: releasing noisy statistics of the pictures");
    return training.plan.data.noisy_images(charge, scm);
  });
  return ImageStatisticsModel::from_file(file, training.plan.options().gan, scm.model.features());
}

StageKind start_stage_kind() {
  return {.name = kStartStage,
          .options = &RunOptions::start_stage,
          .placement = &RunPlan::start_placement,
          .is_in = [](const RunOptions& run) { return run.has_start(); },
          .batches_per_step = [](const RunOptions& /*run*/) { return 0.0; },
          .place = place_start,
          .describe =
              [](const RunPlan& /*plan*/) {
                return std::vector<std::string>{
                    "the generator imitates a model made from noisy statistics of the pictures"};
              },
          .train = train_start};
}

}  // namespace causalgan
