#include "run/training.h"

#include "controller/objective.h"
#include "core/error.h"
#include "core/log.h"
#include "gan/models.h"
#include "nn/tensors.h"
#include "query/example.h"
#include "run/figure_files.h"
#include "run/packing.h"
#include "run/sample_sheets.h"
#include "run/weights.h"

namespace causalgan {
namespace {

constexpr std::int64_t kAssessEvery = 1000;

/// A fifth of the fakes that the steps in between make, which keeps it under a tenth of their time.
std::int64_t samples_to_assess(const RunOptions& options) {
  const std::int64_t fakes =
      kAssessEvery * options.controller_stage.batch_size * (options.controller.critic_updates + 2);
  return std::min<std::int64_t>(fakes / 5, 500'000);
}

class Training {
 public:
  Training(const RunPlan& plan, const RunCallbacks& callbacks)
      : plan_(plan), folder_(plan.folder), options_(plan.options()), callbacks_(callbacks) {
    if (const double minutes = plan.record.invocation.minutes; minutes > 0) {
      deadline_ = Clock::now() +
                  std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(60 * minutes));
    }
  }

  RunResult run(const PackedImages* images) const {
    RunResult result;
    result.stage = kControllerStage;
    const Position position =
        plan_.borrowed ? copy_controller(*plan_.borrowed) : train_controller();
    result.step = position.step;
    result.finished = position.converged || result.step >= options_.controller_stage.steps;

    const Controller controller = load_controller(folder_, plan_.record, plan_.ranks);
    const std::array<Query, 2> examples = example_queries(controller);
    result.examples.assign(examples.begin(), examples.end());
    if (plan_.ranks.leads() && !is_asked_to_stop() &&
        folder_.checkpoints(kImageStage).newest_step() == 0) {
      result.fit = write_label_tables(folder_.samples(), controller, plan_.labels, options_.seed);
    }
    if (images == nullptr) return result;
    if (!result.finished || plan_.ranks.any(is_asked_to_stop())) {
      result.finished = false;
      return result;
    }
    train_images(controller, *images, result);
    return result;
  }

 private:
  bool is_asked_to_stop() const { return callbacks_.should_stop && callbacks_.should_stop(); }

  Stage make_stage(const char* name, const StageOptions& stage, const Placement& placement) const {
    return {name,
            stage.steps,
            stage.log_every,
            stage.checkpoint_every,
            BatchPlan(plan_.labels.rows(), stage.batch_size, options_.seed),
            placement,
            folder_.checkpoints(name),
            folder_.metrics(),
            deadline_,
            /*assess_every=*/0,
            /*may_converge=*/false,
            folder_.events(name)};
  }

  Position copy_controller(const Controller& controller) const {
    if (plan_.ranks.leads()) {
      save_weights(folder_.controller(), controller.model.layout,
                   to_tensor(controller.weights, {-1}, at::kCPU));
    }
    return {.step = options_.controller_stage.steps};
  }

  Assessment assess(const LabelComparison& comparison, const Controller& controller,
                    std::int64_t step) const {
    const LabelFit fit = comparison.measure(controller, samples_to_assess(options_), options_.seed);
    Assessment assessment;
    if (fit.tvd) assessment.fit.emplace_back("tvd", *fit.tvd);
    if (fit.near_discrete) assessment.fit.emplace_back("near_discrete", *fit.near_discrete);
    assessment.good_enough = step >= options_.controller.stop_after && fit.tvd &&
                             *fit.tvd < options_.controller.stop_tvd;
    return assessment;
  }

  Position train_controller() const {
    const Placement& placement = plan_.controller_placement;
    ControllerObjective objective(plan_.labels, options_.controller, options_.seed,
                                  placement.devices.front());
    const ParameterGroup& mechanisms = objective.groups[ControllerObjective::kMechanisms];
    Stage stage = make_stage(kControllerStage, options_.controller_stage, placement);
    StageCallbacks callbacks = {callbacks_.on_step, callbacks_.should_stop, [&](const Position&) {
                                  save_weights(folder_.controller(), mechanisms.layout,
                                               mechanisms.sampling_weights());
                                }};
    if (options_.controller.soft) {
      stage.assess_every = kAssessEvery;
      stage.may_converge = options_.controller.stop_tvd > 0;
      callbacks.assess = [&, comparison = LabelComparison(plan_.labels)](std::int64_t step) {
        return assess(comparison, {objective.model, values_of(mechanisms.weights)}, step);
      };
    }
    const Position position = train_stage(objective, stage, callbacks);
    if (position.converged)
      log_info("controller: stopped early, as the TVD is below {}", options_.controller.stop_tvd);
    return position;
  }

  void train_images(const Controller& controller, const PackedImages& images,
                    RunResult& result) const {
    const Placement& placement = plan_.image_placement;
    const std::unique_ptr<ImageObjective> objective =
        make_image_objective({plan_.labels, images, controller, options_.flip == true},
                             options_.gan, options_.seed, placement.devices.front());
    Generator generator(plan_.labels.schema, options_.gan);
    SampleSheets sheets(plan_, controller, generator);
    const auto publish = [&](const Position& position) {
      generator.adopt(objective->groups[ImageObjective::kGenerator].sampling_weights(), controller,
                      options_.seed);
      save_weights(folder_.generator(), generator.network.layout(), generator.weights);
      sheets.at_checkpoint(position.step);
    };
    result.stage = kImageStage;
    result.step = train_stage(*objective, make_stage(kImageStage, options_.image_stage, placement),
                              {callbacks_.on_step, callbacks_.should_stop, publish})
                      .step;
    result.finished = result.step >= options_.image_stage.steps;
    if (plan_.ranks.leads())
      result.figure = sheets.at_end(result.step, result.examples, is_asked_to_stop());
  }

  const RunPlan& plan_;
  const RunFolder& folder_;
  const RunOptions& options_;
  const RunCallbacks& callbacks_;
  Clock::time_point deadline_ = Clock::time_point::max();
};

/// The folder is this process's for as long as the result lives.
std::unique_ptr<File> claim_folder(const RunPlan& plan) {
  make_folder(plan.folder.path);
  auto lock = std::make_unique<File>(plan.folder.lock(), File::Mode::append);
  if (!lock->try_lock()) {
    throw InputError("another process is training in {}", plan.folder.path.string());
  }
  if (!plan.resumes) plan.folder.require_free();  // again, now that no other process can start here
  return lock;
}

}  // namespace

RunResult train_run(const RunPlan& plan, const RunCallbacks& callbacks) {
  // Packing comes first, so that a bad picture leaves no run folder behind.
  std::shared_ptr<PackedImages> images = plan.packed;
  if (plan.images) {
    if (!images)
      images = pack_images(*plan.images, plan.framing(), plan.record.invocation, plan.ranks);
    images->select(plan.rows);
  }
  const std::unique_ptr<File> lock = plan.ranks.leads() ? claim_folder(plan) : nullptr;
  if (callbacks.on_start) callbacks.on_start();
  if (plan.ranks.leads()) write_file_atomically(plan.folder.record(), to_json_text(plan.record));
  return Training(plan, callbacks).run(images.get());
}

}  // namespace causalgan
