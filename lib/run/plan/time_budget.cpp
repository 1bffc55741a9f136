#include "causalgan/run/plan/time_budget.h"

#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/demo/demo.h"
#include "causalgan/engine/towers/towers.h"
#include "causalgan/image/editor/objective.h"
#include "causalgan/image/gan/models.h"
#include "causalgan/image/gan/start/start_objective.h"
#include "causalgan/run/options/training_options.h"
#include "causalgan/run/stages.h"
#include "causalgan/scm/regression/regression_fit.h"

namespace causalgan {
namespace {

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Rows of the run's shape from an untrained SCM. Timing reads no real row, so it tells
/// nothing about a private run's data.
struct MadeUpRows {
  explicit MadeUpRows(const RunPlan& plan)
      : scm{ScmModel(plan.record.schema, plan.options().scm), {}} {
    scm.weights = scm.model.layout.initial_values(Random(1));
  }

  Labels draw(std::int64_t rows) const {
    return {scm.model.schema, scm.generate(rows, [](std::int64_t r) { return Random(1).at(r); })};
  }

  Scm scm;
};

/// Trains for about `seconds`, and returns the time of one step. Every rank gets the same result.
double time_step(Objective& objective, std::int64_t rows, const RunPlan& plan,
                 const StageKind& stage, double seconds) {
  // Some models do more at every fourth step, so steps are timed in fours.
  constexpr int kRound = 4;
  const RunOptions& options = plan.options();
  const std::int64_t batch_size = (options.*stage.options).batch_size;
  // SOAP's first steps do more than those that fill a run, so they are skipped. Without their
  // warm-up the weights could diverge, so the rates below are zero.
  for (ParameterGroup& group : objective.groups) group.updates = 1000;
  Towers towers(objective,
                options.privacy.is_on() && stage.batches_per_step(options) > 0
                    ? BatchPlan(rows, batch_size, 0, DpSgd{1, 1, SecureKey::from_seed(0, "timing")})
                    : BatchPlan(rows, batch_size, 0),
                plan.*stage.placement);
  std::int64_t step = 0;
  const auto train_for = [&](double least) {
    const Clock::time_point start = Clock::now();
    const std::int64_t first = step;
    do {
      for (int i = 0; i < kRound; ++i)
        towers.run_step(++step, std::int64_t{1} << 40, /*cooling=*/0);
      towers.settle();
    } while (plan.ranks.any(seconds_since(start) < least));
    return seconds_since(start) / static_cast<double>(step - first);
  };
  // The first steps are slow. On a GPU they include cuDNN's searches, and each kind of step is
  // recorded the third time that it occurs.
  constexpr int kStepsUntilRecorded = 4 * kRound;
  train_for(seconds / 4);
  while (!(plan.*stage.placement).on_cpu() && step < kStepsUntilRecorded) train_for(0);
  return std::stod(plan.ranks.broadcast(fmt::to_string(train_for(seconds))));
}

std::int64_t steps_within(double seconds, double for_each, const Ranks& ranks) {
  return std::stoll(ranks.broadcast(
      fmt::to_string(std::llround(std::clamp(seconds / for_each, 1.0, kMostSteps)))));
}

/// Shortens the SCM's stage to `most` seconds if it must, and returns its expected time.
double fit_scm(RunPlan& plan, const MadeUpRows& made_up, double most) {
  RunOptions& options = plan.record.options;
  if (options.scm.fits_exactly == true) {
    const RegressionFitCost cost = estimate_regression_cost(plan.data.disclosed()->labels);
    return cost.fit_seconds + options.scm.replicates.value_or(0) * cost.replicate_seconds;
  }
  if (!options.scm.paper_wgan) return 0;  // Rounds take some seconds.
  StageOptions& stage = options.scm_stage;
  const Labels labels = made_up.draw(std::min(plan.data.rows(), 4 * stage.batch_size));
  ScmObjective objective(labels, options.scm, 0, plan.scm_placement.devices.front());
  const double step = time_step(objective, labels.rows(), plan, stage_named(kScmStage), 0.2);
  stage.steps = std::min(stage.steps, steps_within(most, step, plan.ranks));
  return step * static_cast<double>(stage.steps);
}

/// Shortens the generator's start to `most` seconds if it must, and returns its expected time.
double fit_start(RunPlan& plan, const MadeUpRows& made_up, double most) {
  RunOptions& options = plan.record.options;
  const GanOptions& gan = options.gan;
  const auto grey = [&](const at::Tensor& input) {
    return input.new_zeros({input.size(0), gan.channels, gan.height(), gan.image_size});
  };
  StartObjective objective(made_up.scm, gan, grey, 0, plan.start_placement.devices.front());
  const double step = time_step(objective, 1, plan, stage_named(kStartStage), 0.5);
  std::int64_t& steps = options.start_stage.steps;
  steps = std::min(steps, steps_within(most, step, plan.ranks));
  return step * static_cast<double>(steps);
}

/// The time of a step of the image stage, or of the editor's.
double time_image_step(const RunPlan& plan, const StageKind& stage, const MadeUpRows& made_up,
                       double seconds) {
  const RunOptions& options = plan.options();
  const std::int64_t batch_size = (options.*stage.options).batch_size;
  const Labels labels = made_up.draw(std::min(plan.data.rows(), 4 * batch_size));
  Framing framing = plan.framing();
  framing.crop = 0;
  const PackedImages images = [&] {
    const QuietLog quiet;
    return PackedImages(*demo_images(labels.rows()), framing, TemporaryFolder().path(), 1);
  }();
  const ImageData data{labels, images, made_up.scm, options.flip == true};
  const at::Device device = (plan.*stage.placement).devices.front();
  if (stage.options == &RunOptions::image_stage)
    return time_step(*make_image_objective(data, options.gan, 0, device), labels.rows(), plan,
                     stage, seconds);
  EditorObjective objective(data, options.gan, options.editor, 0, device);
  return time_step(objective, labels.rows(), plan, stage, seconds);
}

}  // namespace

void fit_steps_to_time(RunPlan& plan, const std::optional<RunOptions>& resumed,
                       Clock::time_point start) {
  // Checkpoints, their ratings and the figures take about this share of the time for images.
  constexpr double kOverhead = 0.03;
  constexpr double kEditorShare = 0.6;
  RunOptions& options = plan.record.options;
  std::vector<StageKind> stages = stages_of(options);
  std::erase_if(stages, [&](const StageKind& stage) { return resumed && stage.is_in(*resumed); });
  if (stages.empty())
    return log_info("--plan-minutes: the run keeps the steps that were planned when it began");
  const double budget = 60 * plan.record.invocation.plan_minutes;
  const MadeUpRows made_up(plan);
  double reserved =
      resumed || plan.borrowed ? 0 : fit_scm(plan, made_up, options.images ? budget / 5 : budget);
  if (!resumed) stages.erase(stages.begin());
  if (!stages.empty() && stages.front().options == &RunOptions::start_stage) {
    reserved += fit_start(plan, made_up, budget / 3);
    stages.erase(stages.begin());
  }
  std::vector<double> step_times(stages.size());
  std::ranges::transform(stages, step_times.begin(), [&](const StageKind& stage) {
    return time_image_step(plan, stage, made_up, std::min(budget / 100, 20.0));
  });
  const double left = (budget - reserved - seconds_since(start)) * (1 - kOverhead);
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const double own = left * (stages.size() == 1 ? 1 : i == 0 ? 1 - kEditorShare : kEditorShare);
    (options.*stages[i].options).steps = steps_within(own, step_times[i], plan.ranks);
    if (own < step_times[i])
      log_warning("--plan-minutes leaves no time for the {} stage, which gets one step",
                  stages[i].name);
  }
}

}  // namespace causalgan
