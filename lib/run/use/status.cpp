#include "run/use/status.h"
#include <fmt/format.h>
#include "privacy/spending.h"
#include "run/plan/privacy_plan.h"

namespace causalgan {
namespace {

RunStatus stage_status(const RunFolder& folder, const RunOptions& options, const char* stage,
                       std::int64_t steps, std::optional<Ledger>& ledger) {
  const Position position = folder.checkpoints(stage).newest_position();
  const std::int64_t last = ledger ? Spending(*ledger, {}, stage, updates_per_step(options, stage))
                                         .last_step(position.step, steps)
                                   : steps;
  const bool converged = position.converged && options.controller.stop_tvd > 0;
  return {position.step > 0 && (position.step >= last || converged), stage, position.step, steps};
}

}  // namespace

std::string RunStatus::describe() const {
  return fmt::format("{}, at {} step {} of {}", finished ? "finished" : "not finished", stage, step,
                     steps);
}

RunStatus run_status(const RunFolder& folder, const RunRecord& record,
                     std::optional<Ledger> ledger) {
  const RunOptions& options = record.options;
  if (!folder.has_begun_images() && options.controller_run.empty()) {
    RunStatus status =
        stage_status(folder, options, kControllerStage, options.controller_stage.steps, ledger);
    if (!options.images || !status.finished) return status;
  }
  return stage_status(folder, options, kImageStage, options.image_stage.steps, ledger);
}

}  // namespace causalgan
