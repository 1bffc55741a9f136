#include "causalgan/engine/towers/recording_plan.h"

#include <utility>

#include "causalgan/core/log.h"

namespace causalgan {

bool RecordingPlan::is_due(const StepShape& shape) {
  // A shape first runs eagerly this often, so that cuDNN and cuBLAS pick their kernels and memory.
  constexpr std::int64_t kEagerRuns = 2;
  // Two batch sizes are expected: a full batch, and the shorter last batch of an epoch.
  constexpr std::size_t kMostRowCounts = 2;
  if (given_up_) return false;
  if (shape.real_rows > 0) row_counts_.insert(shape.real_rows);
  if (row_counts_.size() > kMostRowCounts) give_up("the batch size varies from step to step");
  return !given_up_ && runs_[shape]++ == kEagerRuns;
}

void RecordingPlan::give_up(std::string_view reason) {
  if (std::exchange(given_up_, true)) return;
  log_warning("steps run eagerly, and so slower, as they cannot be captured as CUDA graphs: {}",
              reason);
}

}  // namespace causalgan
