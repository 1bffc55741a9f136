#include "run/train/training.h"

#include "controller/objective.h"
#include "core/error.h"
#include "core/log.h"
#include "nn/tensors.h"
#include "query/example.h"
#include "run/use/findings.h"
#include "run/use/report_page.h"
#include "run/plan/resume.h"
#include "run/train/sample_sheets.h"
#include "run/store/weights.h"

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
    if (plan.privacy) ledger_ = plan.privacy->ledger;
    if (const double minutes = plan.record.invocation.minutes; minutes > 0) {
      deadline_ = Clock::now() +
                  std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(60 * minutes));
    }
  }

  RunResult run() {
    RunResult result = run_stages();
    result.ledger = ledger_;
    if (plan_.ranks.leads() && !is_asked_to_stop()) {
      result.report = folder_.report();
      write_file_atomically(result.report, report_page(open_run({folder_.path.string()})));
    }
    return result;
  }

 private:
  RunResult run_stages() {
    RunResult result;
    result.stage = kControllerStage;
    const Position position =
        plan_.borrowed ? copy_controller(*plan_.borrowed)
        : is_controller_final()
            ? Position{.step = options_.controller_stage.steps, .finished = true}
            : train_controller();
    result.step = position.step;
    result.finished = position.finished;

    const Controller controller = load_controller(folder_, plan_.record, plan_.ranks);
    const std::array<Query, 2> examples = example_queries(controller);
    result.examples.assign(examples.begin(), examples.end());
    const LoadedData* data = plan_.data.disclosed();
    if (data != nullptr && plan_.ranks.leads() && !is_asked_to_stop() &&
        !folder_.has_begun_images()) {
      result.fit = record_findings(folder_, controller, data->labels, options_.seed);
    }
    if (!options_.images) return result;
    if (!result.finished || plan_.ranks.any(is_asked_to_stop())) {
      result.finished = false;
      return result;
    }
    train_images(controller, result);
    return result;
  }

  bool is_asked_to_stop() const { return callbacks_.should_stop && callbacks_.should_stop(); }

  /// Once a generator has learnt from it, it is not trained again, whatever its checkpoints say.
  bool is_controller_final() const {
    return plan_.ranks.any(plan_.ranks.leads() && folder_.has_begun_images() &&
                           fs::exists(folder_.controller()));
  }

  Stage make_stage(const char* name, const StageOptions& options, const Placement& placement) {
    const Ranks& ranks = plan_.ranks;
    Stage stage{name,
                options.steps,
                options.log_every,
                options.checkpoint_every,
                plan_.data.batch_plan(options.batch_size,
                                      ledger_ ? ledger_->open_charge(name) : nullptr, ranks),
                placement,
                folder_.checkpoints(name),
                folder_.metrics(),
                deadline_};
    if (ledger_) {
      stage.spending = &spending_.emplace(*ledger_, ranks.leads() ? folder_.ledger() : "", name,
                                          updates_per_step(options_, name));
    } else {
      // Both would tell how long steps take.
      stage.events = folder_.events(name);
      stage.checkpoint_seconds = 60 * plan_.record.invocation.checkpoint_minutes;
    }
    return stage;
  }

  Position copy_controller(const Controller& controller) const {
    if (plan_.ranks.leads()) {
      save_weights(folder_.controller(), controller.model.layout,
                   to_tensor(controller.weights, {-1}, at::kCPU));
    }
    return {.step = options_.controller_stage.steps, .finished = true};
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

  Position train_controller() {
    const Placement& placement = plan_.controller_placement;
    const auto objective = plan_.data.controller_objective(placement.devices.front());
    const ParameterGroup& mechanisms = objective->groups[ControllerObjective::kMechanisms];
    Stage stage = make_stage(kControllerStage, options_.controller_stage, placement);
    StageCallbacks callbacks = {callbacks_.on_step, callbacks_.should_stop, [&](const Position&) {
                                  save_weights(folder_.controller(), mechanisms.layout,
                                               mechanisms.sampling_weights());
                                }};
    if (const LoadedData* data = plan_.data.disclosed();
        data != nullptr && options_.controller.soft) {
      stage.assess_every = kAssessEvery;
      stage.may_converge = options_.controller.stop_tvd > 0;
      callbacks.assess = [&, comparison = LabelComparison(data->labels)](std::int64_t step) {
        return assess(comparison, {objective->model, values_of(mechanisms.weights)}, step);
      };
    }
    const Position position = train_stage(*objective, stage, callbacks);
    if (position.converged)
      log_info("controller: stopped early, as the TVD is below {}", options_.controller.stop_tvd);
    return position;
  }

  void train_images(const Controller& controller, RunResult& result) {
    const Placement& placement = plan_.image_placement;
    const auto objective = plan_.data.image_objective(controller, placement.devices.front());
    Generator generator(plan_.data.schema(), options_.gan);
    SampleSheets sheets(plan_, controller, generator);
    const auto publish = [&](const Position& position) {
      generator.adopt(objective->groups[ImageObjective::kGenerator].sampling_weights(), controller,
                      options_.seed);
      save_weights(folder_.generator(), generator.network.layout(), generator.weights);
      sheets.at_checkpoint(position.step);
    };
    result.stage = kImageStage;
    const Position position =
        train_stage(*objective, make_stage(kImageStage, options_.image_stage, placement),
                    {callbacks_.on_step, callbacks_.should_stop, publish});
    result.step = position.step;
    result.finished = position.finished;
    if (plan_.ranks.leads())
      result.figure = sheets.at_end(result.step, result.examples, is_asked_to_stop());
  }

  const RunPlan& plan_;
  const RunFolder& folder_;
  const RunOptions& options_;
  const RunCallbacks& callbacks_;
  Clock::time_point deadline_ = Clock::time_point::max();
  std::optional<Ledger> ledger_;
  std::optional<Spending> spending_;  // of the stage in hand
};

/// The folder is this process's for as long as the result lives.
std::unique_ptr<File> claim_folder(const RunPlan& plan) {
  make_folder(plan.folder.path);
  auto lock = std::make_unique<File>(plan.folder.lock(), File::Mode::append);
  if (!lock->try_lock()) {
    throw InputError("another process is training in {}", plan.folder.path.string());
  }
  if (!plan.resumes)
    plan.folder.require_free(
        plan.privacy.has_value());  // again, now that no other process can start here
  if (plan.resumes && plan.privacy && read_file(plan.folder.ledger()) != plan.privacy->found) {
    throw InputError("another process has just trained in {}. Run the command again.",
                     plan.folder.path.string());
  }
  return lock;
}

/// What a killed process was writing.
void remove_partial_files(const RunFolder& folder) {
  for (const fs::path& place : {folder.path, folder.path / "checkpoints", folder.samples()}) {
    if (!fs::is_directory(place)) continue;
    for (const fs::path& path : visible_entries(place)) {
      const fs::path meant = path.stem().stem().extension();
      if (path.extension() == ".partial" &&
          (meant == ".safetensors" || meant == ".json" || meant == ".jsonl" || meant == ".png"))
        fs::remove(path);
    }
  }
}

void prepare_folder(const RunPlan& plan) {
  RunRecord record = plan.record;
  record.pictures_hash = plan.data.pictures_hash();
  if (plan.resumes) {
    require_same_pictures(plan.folder, read_record(plan.folder), record);
    remove_partial_files(plan.folder);
  }
  if (const std::int64_t step = record.invocation.checkpoint; step > 0)
    plan.folder.last_checkpoints().go_back_to(step);
  // The ledger comes first, so that a private run never lacks one.
  if (plan.privacy)
    write_file_atomically(plan.folder.ledger(), plan.privacy->ledger.to_json_text());
  write_file_atomically(plan.folder.record(), to_json_text(record));
}

}  // namespace

RunResult train_run(const RunPlan& plan, const RunCallbacks& callbacks) {
  // Packing comes first, so that a bad picture leaves no run folder behind.
  plan.data.pack(plan.record.invocation, plan.ranks);

  const std::unique_ptr<File> lock = plan.ranks.leads() ? claim_folder(plan) : nullptr;
  if (callbacks.on_start) callbacks.on_start();
  if (plan.ranks.leads()) prepare_folder(plan);
  return Training(plan, callbacks).run();
}

}  // namespace causalgan
