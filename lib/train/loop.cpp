#include "train/loop.h"

#include <algorithm>

#include "core/log.h"
#include "towers/towers.h"
#include "train/event_file.h"
#include "train/metrics.h"

namespace causalgan {
namespace {

double seconds_between(Clock::time_point from, Clock::time_point to) {
  return std::chrono::duration<double>(to - from).count();
}

void read_losses(const Objective& objective, std::span<const float> scalars, Progress& progress) {
  progress.losses.clear();
  for (std::size_t i = 0; i < objective.scalar_names.size(); ++i) {
    const std::string& name = objective.scalar_names[i];
    if (!name.empty()) progress.losses.emplace_back(name, scalars[i]);
  }
}

/// Returns whether this step is one to assess.
bool assess(const Stage& stage, const StageCallbacks& callbacks, Towers& towers,
            Progress& progress) {
  progress.fit.clear();
  if (stage.assess_every == 0 || progress.position.step % stage.assess_every != 0) return false;
  towers.settle();
  Assessment assessment = callbacks.assess(progress.position.step);
  progress.fit = std::move(assessment.fit);
  progress.position.converged =
      stage.placement.ranks.any(stage.may_converge && assessment.good_enough);
  return true;
}

}  // namespace

Position train_stage(Objective& objective, const Stage& stage, const StageCallbacks& callbacks) {
  const Ranks& ranks = stage.placement.ranks;
  Position resumed = stage.checkpoints.restore(objective, ranks);
  resumed.converged &= stage.may_converge;
  if (resumed.step >= stage.steps || resumed.converged) {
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
  progress.steps = stage.steps;
  Position& position = progress.position = resumed;
  const Clock::time_point start = Clock::now();
  while (!progress.last) {
    const std::int64_t step = ++position.step;
    towers.run_step(step, stage.steps);

    const bool assessed = assess(stage, callbacks, towers, progress);
    progress.last = step == stage.steps || position.converged ||
                    ranks.any(Clock::now() >= stage.deadline ||
                              (callbacks.should_stop && callbacks.should_stop()));
    progress.logged = step == 1 || step % stage.log_every == 0 || assessed || progress.last;
    // Reading them would make the host wait for a GPU.
    if (progress.logged || stage.placement.on_cpu()) {
      read_losses(objective, towers.scalars(), progress);
    }

    const Clock::time_point now = Clock::now();
    const double elapsed = seconds_between(start, now);
    position.rows_seen += towers.real_rows();
    position.seconds = resumed.seconds + elapsed;
    progress.steps_per_second = static_cast<double>(step - resumed.step) / elapsed;
    progress.seconds_left =
        std::min(static_cast<double>(stage.steps - step) / progress.steps_per_second,
                 std::max(seconds_between(now, stage.deadline), 0.0));
    if (progress.logged && metrics) metrics->write(progress);
    if (progress.logged && events) {
      events->write_scalars(step, stage.name, progress.losses);
      events->write_scalars(step, "fit", progress.fit);
    }
    if (callbacks.on_step) callbacks.on_step(progress);

    if (step % stage.checkpoint_every != 0 && !progress.last) continue;
    towers.require_sound();
    if (!ranks.leads()) continue;
    if (callbacks.publish) callbacks.publish(position);
    stage.checkpoints.save(objective, position);
  }
  return position;
}

}  // namespace causalgan
