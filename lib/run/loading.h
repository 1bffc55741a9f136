#pragma once

#include "run/plan.h"

namespace causalgan {

/// Reads the graph and the data, and chooses the rows to train on. It sets the plan's `labels`,
/// `rows`, `images` and perhaps `packed`, and the options that depend on them. If the plan has
/// borrowed a controller, that fixes the nodes. Returns how many rows are held out.
std::int64_t load_data(RunPlan& plan, RunOptions& options, const Invocation& invocation);

}  // namespace causalgan
