#include "causalgan/run/train/stage_training.h"

#include <ATen/Parallel.h>

#include "causalgan/causalgan.h"
#include "causalgan/privacy/receipt.h"
#include "causalgan/run/store/weights.h"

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
  stage.receipt = [this] { return receipt(); };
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

TensorFile StageTraining::release_once(const std::string& name,
                                       const std::function<TensorFile(const Charge&)>& release) {
  if (!result.ledger) throw std::logic_error("a run without a ledger cannot release " + name);
  Ledger& ledger = *result.ledger;
  const Charge* charge = ledger.open_charge(name);
  if (charge == nullptr) throw std::logic_error("the plan has no charge for " + name);
  const fs::path path = plan.folder.releases() / (name + ".safetensors");
  // The statistics wait here until they are charged, so a kill can never leave only their charge.
  const fs::path waiting = plan.folder.releases() / ('.' + name + ".waiting");
  if (ledger.updates_of(name) == 0) {
    at::set_num_threads(plan.record.invocation.threads);
    // Nothing has left this process yet, so being killed during the work costs no privacy.
    TensorFile file = plan.ranks.leads() ? release(*charge) : TensorFile();
    ledger.add_updates(name, 1);
    if (plan.ranks.leads()) {
      file.metadata[kReceiptKey] = receipt();
      make_folder(plan.folder.releases());
      file.save(waiting);
      write_file_atomically(plan.folder.ledger(), ledger.to_json_text());
    }
  }
  if (plan.ranks.leads() && fs::exists(waiting)) fs::rename(waiting, path);
  if (plan.ranks.leads() && !fs::exists(path)) {
    throw InputError(
        "{} is missing, and releasing its statistics again would exceed the budget. Put it back, "
        "or "
        "start a new run.",
        path.string());
  }
  return load_on_every_rank(path, plan.ranks);
}

std::string StageTraining::receipt() const {
  if (!result.ledger) return "";
  return receipt_of(spending_ ? spending_->taken() : *result.ledger);
}

Stage StageTraining::begin_without_data(const StageKind& kind, std::int64_t rows) const {
  return stage_with(kind, {rows, (plan.options().*kind.options).batch_size, plan.options().seed});
}

}  // namespace causalgan
