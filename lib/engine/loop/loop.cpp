#include "causalgan/engine/loop/loop.h"

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/loop/event_file.h"
#include "causalgan/engine/loop/metrics.h"
#include "causalgan/engine/towers/towers.h"

namespace causalgan {
namespace {

double seconds_between(Clock::time_point from, Clock::time_point to) {
  return std::chrono::duration<double>(to - from).count();
}

void read_losses(const Objective& objective, std::span<const float> scalars, Progress& progress) {
  const std::vector<std::string>& names =
      progress.privacy ? objective.private_scalar_names : objective.scalar_names;
  progress.losses.clear();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty()) progress.losses.emplace_back(names[i], scalars[i]);
  }
}

void read_clock(const Stage& stage, const Position& resumed, Clock::time_point start,
                Progress& progress) {
  const Clock::time_point now = Clock::now();
  const double elapsed = seconds_between(start, now);
  const std::int64_t step = progress.position.step;
  progress.position.seconds = resumed.seconds + elapsed;
  progress.steps_per_second = static_cast<double>(step - resumed.step) / elapsed;
  progress.seconds_left =
      std::min(static_cast<double>(progress.steps - step) / progress.steps_per_second,
               std::max(seconds_between(now, stage.deadline), 0.0));
}

std::int64_t last_step_of(const Stage& stage, std::int64_t resumed) {
  if ((stage.plan.privacy() == nullptr) != (stage.spending == nullptr)) {
    throw std::logic_error("a private plan and a ledger go together");
  }
  if (stage.spending == nullptr) return stage.steps;
  const std::int64_t last = stage.spending->last_step(resumed, stage.steps);
  if (last == 0) {
    throw InputError(
        "the {} stage's budget was spent on steps that no checkpoint holds. Raise --dp-epsilon and "
        "its steps.",
        stage.name);
  }
  if (last < stage.steps && resumed < last) {
    log_warning("{}: steps that were lost stay charged, so the budget ends at step {}, not {}",
                stage.name, last, stage.steps);
  }
  return last;
}

void assess(const Stage& stage, const StageCallbacks& callbacks, Towers& towers,
            Progress& progress) {
  towers.settle();
  Assessment assessment = callbacks.assess(progress.position.step);
  progress.fit = std::move(assessment.fit);
  progress.position.converged =
      stage.placement.ranks.any(stage.may_converge && assessment.good_enough);
}

/// A stage that cools takes one more step for each this many that it has taken since it began or
/// resumed.
constexpr int kStepsPerCoolingStep = 8;

/// Returns false if it is asked to stop first.
bool cool_down(Towers& towers, const Stage& stage, const StageCallbacks& callbacks,
               std::int64_t step, std::int64_t count) {
  log_info("{}: lowering the rates over {}, which only the outputs keep", stage.name,
           count_of(count, "step"));
  for (std::int64_t left = count; left > 0; --left) {
    if (stage.placement.ranks.any(callbacks.should_stop && callbacks.should_stop())) return false;
    towers.run_step(++step, stage.steps, static_cast<double>(left) / static_cast<double>(count));
  }
  towers.require_sound();
  return true;
}

}  // namespace

Position train_stage(Objective& objective, const Stage& stage, const StageCallbacks& callbacks) {
  const Ranks& ranks = stage.placement.ranks;
  Position resumed = stage.checkpoints.restore(objective, ranks);
  resumed.converged &= stage.may_converge;
  const std::int64_t steps = last_step_of(stage, resumed.step);
  resumed.finished = resumed.step >= steps || resumed.converged;
  if (resumed.finished) {
    log_info("{}: finished already, at step {}", stage.name, resumed.step);
    if (callbacks.publish && ranks.leads()) callbacks.publish(resumed);
    return resumed;
  }
  if (resumed.step > 0) log_info("{}: resuming after step {}", stage.name, resumed.step);

  std::optional<MetricsLog> metrics;
  std::optional<EventFile> events;
  if (ranks.leads()) metrics.emplace(stage.metrics, stage.name, resumed.step);
  if (ranks.leads() && !stage.events.empty()) events.emplace(stage.events, resumed.step);
  Towers towers(objective, stage.plan, stage.placement);
  Progress progress;
  progress.stage = stage.name;
  progress.steps = steps;
  Position& position = progress.position = resumed;
  const Clock::time_point start = Clock::now();
  Clock::time_point saved = start;
  const bool cools =
      stage.cools && stage.spending == nullptr && objective.rate_factor(steps, steps) < 0.01;
  // A stage that could finish in the time of its cooling does that instead.
  const auto cooling_steps = [&] {
    const std::int64_t count = (position.step - resumed.step) / kStepsPerCoolingStep;
    return cools && position.step + count < steps ? count : 0;
  };
  const auto is_asked_to_stop = [&] { return callbacks.should_stop && callbacks.should_stop(); };
  std::future<void> saving;  // Training goes on while a checkpoint is written.
  while (!progress.last) {
    const std::int64_t step = ++position.step;
    if (stage.spending != nullptr) stage.spending->pay(step, steps);
    towers.run_step(step, steps);

    progress.fit.clear();
    const bool assessed = stage.assess_every > 0 && step % stage.assess_every == 0;
    if (assessed) assess(stage, callbacks, towers, progress);
    position.finished = step == steps || position.converged;
    const Clock::duration for_cooling =
        (Clock::now() - start) / (step - resumed.step) * cooling_steps();
    const bool stops = Clock::now() + for_cooling >= stage.deadline || is_asked_to_stop();
    const bool is_overdue = stage.checkpoint_seconds > 0 &&
                            seconds_between(saved, Clock::now()) >= stage.checkpoint_seconds;
    const bool must_save = position.finished || ranks.any(stops || is_overdue);
    progress.last = position.finished || (must_save && ranks.any(stops));
    const bool saves = step % stage.checkpoint_every == 0 || must_save;
    const bool is_rated = saves && stage.assesses_checkpoints;
    if (is_rated) assess(stage, callbacks, towers, progress);
    progress.logged =
        step == 1 || step % stage.log_every == 0 || assessed || is_rated || progress.last;
    if (stage.spending == nullptr) {
      position.rows_seen += towers.real_rows();
      read_clock(stage, resumed, start, progress);
    } else {
      if (progress.last) stage.spending->refund();
      progress.privacy = {stage.spending->epsilon(), stage.spending->has_guarantee()};
    }
    // Reading the losses makes the host wait for a GPU, so there they are read only for logged
    // steps.
    if (progress.logged || stage.placement.on_cpu()) {
      read_losses(objective, towers.scalars(), progress);
    }

    if (progress.logged && metrics) metrics->write(progress);
    if (progress.logged && events) {
      events->write_scalars(step, stage.name, progress.losses);
      events->write_scalars(step, "fit", progress.fit);
    }
    if (callbacks.on_step) callbacks.on_step(progress);

    if (saving.valid() &&
        (saves || saving.wait_for(Clock::duration()) == std::future_status::ready))
      saving.get();
    if (!saves) continue;
    towers.require_sound();
    if (metrics) {  // only rank 0 has a metrics log
      metrics->sync();
      if (callbacks.publish) callbacks.publish(position);
      saving = stage.checkpoints.start_saving(objective, position,
                                              callbacks.kept_step ? callbacks.kept_step() : 0,
                                              stage.receipt ? stage.receipt() : "");
    }
    saved = Clock::now();
  }
  if (saving.valid()) saving.get();
  if (!position.finished && cooling_steps() > 0 && !ranks.any(is_asked_to_stop()) &&
      cool_down(towers, stage, callbacks, position.step, cooling_steps()) && ranks.leads() &&
      callbacks.publish)
    callbacks.publish(position);
  return position;
}

Position record_whole_stage(const Stage& stage, Progress progress,
                            const std::function<void(const Progress&)>& on_step) {
  class NoWeights final : public Objective {
    std::unique_ptr<Replica> make_replica(const ReplicaState& /*state*/) const override {
      return nullptr;
    }
  };
  progress.stage = stage.name;
  progress.position.step = progress.steps = stage.steps;
  progress.position.finished = progress.logged = progress.last = true;
  progress.steps_per_second = static_cast<double>(stage.steps) / (progress.position.seconds + 1e-9);
  if (stage.placement.ranks.leads()) {
    MetricsLog(stage.metrics, stage.name, stage.steps - 1).write(progress);
    if (!stage.checkpoints.has(stage.steps))
      stage.checkpoints.save(NoWeights(), progress.position, 0, stage.receipt());
    stage.checkpoints.set_aside_after(stage.steps);
  }
  if (on_step) on_step(progress);
  return progress.position;
}

}  // namespace causalgan
