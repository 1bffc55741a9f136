#include "causalgan/run/train/scm_in_rounds.h"

#include "causalgan/core/log.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/run/store/regression_file.h"
#include "causalgan/run/store/weights.h"
#include "causalgan/scm/mechanisms/reference_labels.h"
#include "causalgan/scm/noisy/table_regressions.h"

namespace causalgan {
namespace {

/// The regressions that the release gives, which is made unless it has been before. The nodes that
/// it does not cover have empty ones.
Regressions released_regressions(StageTraining& training) {
  const RunPlan& plan = training.plan;
  const Schema& schema = plan.data.schema();
  const ScmOptions& options = plan.options().scm;
  const TablePlan tables(schema, options.table_cells.value_or(0));
  if (tables.tables.empty() && !options.is_released) return {};
  double noise = 0;
  const TensorFile file = training.release_once(
      kTablesCharge, [&](const Charge& charge) { return plan.data.noisy_labels(charge); });
  if (const auto whole = get_regressions(file, {schema, options})) return *whole;
  if (const auto& ledger = training.result.ledger)
    noise = ledger->open_charge(kTablesCharge)->mechanism.noise;
  CountTables noisy;
  for (const TablePlan::Counts& table : tables.tables) {
    ParameterLayout layout;
    layout.add(schema[table.node].name, {table.cells}, 0, 0);
    noisy.push_back(values_of(file.get("", layout)));
  }
  return regressions_of_tables(tables, schema, noisy, noise, options.replicates.value_or(0),
                               plan.options().seed);
}

/// Deals with a newest checkpoint that has no rounds, and returns whether the stage is complete.
/// That of an exact fit is set aside. Networks stay if they have no step left. Otherwise their
/// steps are taken again on their own samples, which reads no real row.
bool take_over(const StageTraining& training, const Stage& stage, RoundObjective& objective) {
  const Position position = stage.checkpoints.newest_position();
  if (position.step == 0 || stage.checkpoints.has_group(position.step, RoundObjective::kGroup))
    return false;
  const RunPlan& plan = training.plan;
  const std::optional<Scm> networks = networks_in(stage.checkpoints, position.step, plan.record);
  if (networks && position.step >= (stage.spending != nullptr
                                        ? stage.spending->last_step(position.step, stage.steps)
                                        : stage.steps)) {
    log_info("{}: finished already, at step {}", stage.name, position.step);
    save_scm(plan.folder.scm(), *networks, training.receipt());
    return true;
  }
  if (networks) objective.take_steps_on(reference_labels(*networks, 50'000, 0), position.step);
  stage.checkpoints.set_aside_after(0);
  if (networks) stage.checkpoints.save(objective, position, 0, training.receipt());
  return false;
}

}  // namespace

Scm released_scm(StageTraining& training) {
  return scm_of(training.plan.data.schema(), released_regressions(training));
}

Position train_scm_in_rounds(StageTraining& training, const StageKind& kind) {
  const RunPlan& plan = training.plan;
  Regressions known = released_regressions(training);
  const Stage stage = training.begin(kind);
  const auto objective = plan.data.round_objective(std::move(known), stage.plan.privacy());
  if (plan.ranks.any(plan.ranks.leads() && take_over(training, stage, *objective)))
    return {.step = stage.steps, .finished = true};
  const auto publish = [&](const Position& position) {
    save_scm(plan.folder.scm(),
             objective->scm(position.finished ? plan.options().scm.replicates.value_or(0) : 0),
             training.receipt());
  };
  return train_stage(*objective, stage,
                     {training.callbacks.on_step, training.callbacks.should_stop, publish});
}

}  // namespace causalgan
