#include "causalgan/run/use/status.h"
#include <fmt/format.h>
#include "causalgan/privacy/spending.h"
#include "causalgan/run/plan/privacy_plan.h"
#include "causalgan/run/stages.h"

namespace causalgan {
namespace {

RunStatus stage_status(const RunFolder& folder, const RunOptions& options, const StageKind& stage,
                       std::optional<Ledger>& ledger) {
  const Position position = folder.checkpoints(stage.name).newest_position();
  const std::int64_t steps = (options.*stage.options).steps;
  const std::int64_t updates = updates_per_step(options, stage.name);
  const std::int64_t last =
      ledger && updates > 0
          ? Spending(*ledger, {}, stage.name, updates).last_step(position.step, steps)
          : steps;
  const bool converged = position.converged && stage.may_converge(options);
  return {position.step > 0 && (position.step >= last || converged), stage.name, position.step,
          steps};
}

}  // namespace

std::string RunStatus::describe() const {
  return fmt::format("{}, at {} step {} of {}", finished ? "finished" : "not finished", stage, step,
                     steps);
}

RunStatus run_status(const RunFolder& folder, const RunRecord& record,
                     std::optional<Ledger> ledger) {
  RunStatus status;
  for (const StageKind& stage : trained_stages_of(record.options)) {
    if (folder.has_begun_after(stage.name)) continue;
    status = stage_status(folder, record.options, stage, ledger);
    if (!status.finished) break;
  }
  return status;
}

}  // namespace causalgan
