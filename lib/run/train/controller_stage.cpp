#include "controller/kernels.h"
#include "controller/objective.h"
#include "core/log.h"
#include "nn/tensors.h"
#include "query/example.h"
#include "run/plan/placing.h"
#include "run/store/weights.h"
#include "run/train/stage_training.h"
#include "run/use/findings.h"

// The first stage of every run, which learns the labels along the graph.
namespace causalgan {
namespace {

constexpr std::int64_t kAssessEvery = 1000;

/// An assessment draws a fifth as many rows as the steps between two assessments do, which keeps it
/// under a tenth of their time.
std::int64_t samples_to_assess(const RunOptions& options) {
  const std::int64_t fakes =
      kAssessEvery * options.controller_stage.batch_size * (options.controller.critic_updates + 2);
  return std::min<std::int64_t>(fakes / 5, 500'000);
}

Assessment assess(const RunOptions& options, const LabelComparison& comparison,
                  const Controller& controller, std::int64_t step) {
  const LabelFit fit = comparison.measure(controller, samples_to_assess(options), options.seed);
  Assessment assessment;
  if (fit.tvd) assessment.fit.emplace_back("tvd", *fit.tvd);
  if (fit.near_discrete) assessment.fit.emplace_back("near_discrete", *fit.near_discrete);
  assessment.good_enough =
      step >= options.controller.stop_after && fit.tvd && *fit.tvd < options.controller.stop_tvd;
  return assessment;
}

Position fit_mechanisms(StageTraining& training, const StageKind& kind) {
  const RunPlan& plan = training.plan;
  const RunOptions& options = plan.options();
  const auto objective = plan.data.controller_objective(plan.controller_placement.devices.front());
  const ParameterGroup& mechanisms = objective->groups[ControllerObjective::kMechanisms];
  Stage stage = training.begin(kind);
  StageCallbacks callbacks = {
      training.callbacks.on_step, training.callbacks.should_stop, [&](const Position&) {
        save_weights(plan.folder.controller(), mechanisms.layout, mechanisms.sampling_weights());
      }};
  if (const LoadedData* data = plan.data.disclosed(); data != nullptr && options.controller.soft) {
    stage.assess_every = kAssessEvery;
    callbacks.assess = [&, comparison = LabelComparison(data->labels)](std::int64_t step) {
      return assess(options, comparison, {objective->model, values_of(mechanisms.weights)}, step);
    };
  }
  const Position position = train_stage(*objective, stage, callbacks);
  if (position.converged)
    log_info("controller: stopped early, as the TVD is below {}", options.controller.stop_tvd);
  return position;
}

Position train_controller(StageTraining& training, const StageKind& kind) {
  const RunPlan& plan = training.plan;
  const RunFolder& folder = plan.folder;
  const bool is_relied_on = plan.ranks.leads() && folder.has_begun_after(kind.name);
  Position position{.step = plan.options().controller_stage.steps, .finished = true};
  if (plan.borrowed) {
    if (plan.ranks.leads()) {
      save_weights(folder.controller(), plan.borrowed->model.layout,
                   to_tensor(plan.borrowed->weights, {-1}, at::kCPU));
    }
  } else if (!plan.ranks.any(is_relied_on && fs::exists(folder.controller()))) {
    // Once a later stage has learnt from the controller, it stays, whatever its checkpoints say.
    position = fit_mechanisms(training, kind);
  }

  const Controller& controller =
      training.controller.emplace(load_controller(folder, plan.record, plan.ranks));
  const std::array<Query, 2> examples = example_queries(controller);
  training.result.examples.assign(examples.begin(), examples.end());
  const LoadedData* data = plan.data.disclosed();
  if (data != nullptr && plan.ranks.leads() && !training.is_asked_to_stop() && !is_relied_on)
    training.result.fit = record_findings(folder, controller, data->labels, plan.options().seed);
  return position;
}

std::vector<std::string> describe_controller(const RunPlan& plan) {
  if (plan.borrowed) return {"taken from " + plan.options().controller_run};
  const ControllerOptions& options = plan.options().controller;
  const bool fused = uses_fused_step(options, plan.controller_placement.devices.front());
  return {
      fmt::format("{}, {}",
                  options.soft                             ? "the paper's soft outputs and loss"
                  : options.loss == ControllerLoss::hybrid ? "hybrid loss"
                                                           : "wgan-gp loss",
                  fused ? fmt::format("fused step ({})", simd_target_name()) : "autograd step")};
}

}  // namespace

StageKind controller_stage_kind() {
  return {
      .name = kControllerStage,
      .options = &RunOptions::controller_stage,
      .placement = &RunPlan::controller_placement,
      .is_in = [](const RunOptions& /*run*/) { return true; },
      .is_borrowed = [](const RunOptions& run) { return !run.controller_run.empty(); },
      .may_converge =
          [](const RunOptions& run) { return run.controller.soft && run.controller.stop_tvd > 0; },
      .batches_per_step =
          [](const RunOptions& run) {
            return run.controller.soft ? run.controller.critic_updates + 1.0 : 1.0;
          },
      .place = place_controller,
      .describe = describe_controller,
      .train = train_controller};
}

}  // namespace causalgan
