#include <fmt/format.h>
#include "causalgan/image/gan/model_table.h"
#include "causalgan/image/gan/models.h"
#include "causalgan/image/gan/modulated/private_gan.h"
#include "causalgan/run/options/hardware_defaults.h"
#include "causalgan/run/plan/placing.h"
#include "causalgan/run/plan/starting_run.h"
#include "causalgan/run/store/ratings.h"
#include "causalgan/run/store/weights.h"
#include "causalgan/run/train/quality_watch.h"
#include "causalgan/run/train/sample_sheets.h"
#include "causalgan/run/train/start_stage.h"

// The stage that learns to draw images for the SCM's labels.
namespace causalgan {
namespace {

Position train_images(StageTraining& training, const StageKind& kind) {
  if (!training.scm) throw std::logic_error("the image stage needs a controller");
  const RunPlan& plan = training.plan;
  const Scm& scm = *training.scm;
  const auto objective = plan.data.image_objective(scm, plan.image_placement.devices.front());
  if (auto* gan = dynamic_cast<PrivateModulatedGan*>(objective.get());
      gan != nullptr && plan.options().has_start())
    gan->anchor = released_statistics_model(training).painter(plan.options().gan);
  Generator generator(plan.data.schema(), plan.options().gan);
  SampleSheets sheets(plan, scm, generator);
  const auto adopt = [&] {
    generator.adopt(objective->groups[ImageObjective::kGenerator].sampling_weights(), scm,
                    plan.options().seed);
  };
  std::optional<QualityWatch> watch;
  const auto publish = [&](const Position& position) {
    adopt();
    const bool is_rejected = watch && watch->rejects(generator, position.step);
    if (!is_rejected) {
      save_weights(plan.folder.generator(), generator.network.layout(), generator.weights,
                   training.receipt());
    }
    sheets.at_checkpoint(position.step);
  };
  // Only rank 0 needs them, as the stage begins by sending its weights to the others.
  if (!plan.options().init_run.empty() && plan.ranks.leads() && !plan.folder.has_begun(kind.name))
    start_from_run(*objective, {plan.options().init_run});
  if (plan.options().has_start() && plan.ranks.leads() && !plan.folder.has_begun(kind.name)) {
    const ParameterGroup& group = objective->groups[ImageObjective::kGenerator];
    group.weights.copy_(load_weights(plan.folder.start(), group.layout));
    if (group.ema.defined()) group.ema.copy_(group.weights);
  }

  Stage stage = training.begin(kind);
  StageCallbacks callbacks = {training.callbacks.on_step, training.callbacks.should_stop, publish};
  stage.assesses_checkpoints = QualityWatch::suits(plan);
  stage.cools = true;
  if (stage.assesses_checkpoints && plan.ranks.leads()) watch.emplace(plan, scm);
  callbacks.assess = [&](std::int64_t /*step*/) {
    if (!watch || training.is_asked_to_stop()) return Assessment();
    adopt();
    return Assessment{watch->rate(generator)};
  };
  callbacks.kept_step = [&] {
    return training.result.best_checkpoint =
               best_rating(read_ratings(plan.folder)).value_or(Rating()).step;
  };
  const Position position = train_stage(*objective, stage, callbacks);
  adopt();
  if (plan.ranks.leads()) {  // The last weights are not always those that were published.
    generator.weights =
        load_weights(plan.folder.generator(), generator.network.layout()).to(generator.weights);
  }
  training.generator.emplace(generator).weights = generator.weights.cpu();
  if (plan.ranks.leads()) {
    training.result.figure =
        sheets.at_end(position.step, training.result.examples, training.is_asked_to_stop());
  }
  return position;
}

std::vector<std::string> describe_images(const RunPlan& plan) {
  const GanOptions& gan = plan.options().gan;
  const Framing framing = plan.framing();
  std::vector lines = {
      fmt::format("{}{} of width {}, {} x {} {}{}{}, in {}", gan.paper ? "the paper's " : "",
                  recipe_of(gan).title, gan.width, framing.size, framing.height(),
                  framing.channels == 3 ? "colour" : "grey",
                  framing.crop > 0 ? fmt::format(", from a centre crop of {}", framing.crop) : "",
                  plan.options().flip == true ? ", with flips" : "",
                  precision_name(plan.image_placement.precision))};
  if (!plan.resumes && scales_with_batch(plan.options()) &&
      plan.options().image_stage.batch_size > recipe_of(gan).batch_size)
    lines.emplace_back(
        "the default steps, the rates' slowing and the average follow the batch size");
  if (!plan.options().init_run.empty())
    lines.push_back("starting from the networks of " + plan.options().init_run);
  if (gan.couples_rows()) {
    lines.emplace_back(
        "BatchNorm and minibatch features are per tower and microbatch, so their numbers change "
        "the result");
  }
  return lines;
}

}  // namespace

StageKind image_stage_kind() {
  return {.name = kImageStage,
          .options = &RunOptions::image_stage,
          .placement = &RunPlan::image_placement,
          .is_in = [](const RunOptions& run) { return run.images; },
          .batches_per_step = [](const RunOptions& run) { return batches_per_step(run.gan); },
          .place = place_images,
          .describe = describe_images,
          .train = train_images};
}

}  // namespace causalgan
