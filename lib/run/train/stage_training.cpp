#include "run/train/stage_training.h"

namespace causalgan {

StageTraining::StageTraining(const RunPlan& plan, const RunCallbacks& callbacks)
    : plan(plan), callbacks(callbacks) {
  if (plan.privacy) result.ledger = plan.privacy->ledger;
  if (const double minutes = plan.record.invocation.minutes; minutes > 0) {
    deadline_ = Clock::now() +
                std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(60 * minutes));
  }
}

Stage StageTraining::stage_with(const StageKind& kind, BatchPlan batches) const {
  const StageOptions& options = plan.options().*kind.options;
  Stage stage{kind.name,
              options.steps,
              options.log_every,
              options.checkpoint_every,
              std::move(batches),
              plan.*kind.placement,
              plan.folder.checkpoints(kind.name),
              plan.folder.metrics(),
              deadline_};
  stage.may_converge = kind.may_converge(plan.options());
  // A step's duration reveals its batch size, so private stages neither log times nor save by the
  // clock.
  if (stage.plan.privacy() == nullptr) {
    stage.events = plan.folder.events(kind.name);
    stage.checkpoint_seconds = 60 * plan.record.invocation.checkpoint_minutes;
  }
  return stage;
}

Stage StageTraining::begin(const StageKind& kind) {
  std::optional<Ledger>& ledger = result.ledger;
  Stage stage = stage_with(
      kind, plan.data.batch_plan((plan.options().*kind.options).batch_size,
                                 ledger ? ledger->open_charge(kind.name) : nullptr, plan.ranks));
  if (ledger) {
    stage.spending = &spending_.emplace(*ledger, plan.ranks.leads() ? plan.folder.ledger() : "",
                                        kind.name, updates_per_step(plan.options(), kind.name));
  }
  return stage;
}

Stage StageTraining::begin_without_data(const StageKind& kind, std::int64_t rows) const {
  return stage_with(kind, {rows, (plan.options().*kind.options).batch_size, plan.options().seed});
}

}  // namespace causalgan
