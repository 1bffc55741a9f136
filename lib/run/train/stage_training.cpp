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

Stage StageTraining::begin(const StageKind& kind) {
  const StageOptions& options = plan.options().*kind.options;
  std::optional<Ledger>& ledger = result.ledger;
  Stage stage{kind.name,
              options.steps,
              options.log_every,
              options.checkpoint_every,
              plan.data.batch_plan(options.batch_size,
                                   ledger ? ledger->open_charge(kind.name) : nullptr, plan.ranks),
              plan.*kind.placement,
              plan.folder.checkpoints(kind.name),
              plan.folder.metrics(),
              deadline_};
  stage.may_converge = kind.may_converge(plan.options());
  if (ledger) {
    stage.spending = &spending_.emplace(*ledger, plan.ranks.leads() ? plan.folder.ledger() : "",
                                        kind.name, updates_per_step(plan.options(), kind.name));
  } else {
    // A step's duration reveals its batch size, so private runs neither log times nor save by the
    // clock.
    stage.events = plan.folder.events(kind.name);
    stage.checkpoint_seconds = 60 * plan.record.invocation.checkpoint_minutes;
  }
  return stage;
}

}  // namespace causalgan
