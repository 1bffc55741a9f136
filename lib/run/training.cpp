#include "run/training.h"

#include "controller/objective.h"
#include "core/error.h"
#include "data/packed_images.h"
#include "gan/causal_gan.h"
#include "nn/tensors.h"
#include "query/example.h"
#include "report/figures.h"
#include "run/packing.h"
#include "run/weights.h"
#include "train/loop.h"

namespace causalgan {
namespace {

constexpr std::int64_t kFigureSamples = 64;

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
    result.step = plan_.borrowed ? copy_controller(*plan_.borrowed) : train_controller();
    result.finished = result.step >= options_.controller_stage.steps;

    const Controller controller = load_controller(folder_, plan_.record, plan_.ranks);
    const std::array<Query, 2> examples = example_queries(controller);
    result.examples.assign(examples.begin(), examples.end());
    if (images == nullptr) return result;
    if (!result.finished || plan_.ranks.any(callbacks_.should_stop && callbacks_.should_stop())) {
      result.finished = false;
      return result;
    }

    result.stage = kImageStage;
    result.step = train_images(controller, *images);
    result.finished = result.step >= options_.image_stage.steps;
    result.figure = folder_.samples() / "do_vs_given.png";
    if (plan_.ranks.leads()) {
      write_figure(result.figure, controller, load_generator(folder_, plan_.record), examples);
    }
    return result;
  }

 private:
  std::int64_t train(Objective& objective, const char* name, const StageOptions& stage,
                     const Placement& placement,
                     std::function<void(const Position&)> publish) const {
    return train_stage(objective,
                       {name, stage.steps, stage.log_every, stage.checkpoint_every,
                        BatchPlan(plan_.labels.rows(), stage.batch_size, options_.seed), placement,
                        folder_.checkpoints(name), folder_.metrics(), deadline_},
                       {callbacks_.on_step, callbacks_.should_stop, std::move(publish)})
        .step;
  }

  std::int64_t copy_controller(const Controller& controller) const {
    if (plan_.ranks.leads()) {
      save_weights(folder_.controller(), controller.model.layout,
                   to_tensor(controller.weights, {-1}, at::kCPU));
    }
    return options_.controller_stage.steps;
  }

  std::int64_t train_controller() const {
    const Placement& placement = plan_.controller_placement;
    ControllerObjective objective(plan_.labels, options_.controller, options_.seed,
                                  placement.devices.front());
    const ParameterGroup& mechanisms = objective.groups[ControllerObjective::kMechanisms];
    return train(
        objective, kControllerStage, options_.controller_stage, placement, [&](const Position&) {
          save_weights(folder_.controller(), mechanisms.layout, mechanisms.sampling_weights());
        });
  }

  std::int64_t train_images(const Controller& controller, const PackedImages& images) const {
    const Placement& placement = plan_.image_placement;
    CausalGan objective({plan_.labels, images, controller, options_.flip == true}, options_.gan,
                        options_.seed, placement.devices.front());
    Generator generator(plan_.labels.schema, options_.gan);
    // Shared, so always current.
    generator.weights = objective.groups[CausalGan::kGenerator].sampling_weights();
    return train(objective, kImageStage, options_.image_stage, placement,
                 [&](const Position& position) {
                   save_weights(folder_.generator(), generator.network.layout(), generator.weights);
                   write_figure(folder_.samples() / fmt::format("step-{:08}.png", position.step),
                                controller, generator, std::array{Query()});
                 });
  }

  void write_figure(const fs::path& path, const Controller& controller, const Generator& generator,
                    std::span<const Query> queries) const {
    make_folder(path.parent_path());
    write_file_atomically(path, encode_png(draw_samples(controller, generator, queries,
                                                        kFigureSamples, options_.seed)));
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
