#pragma once

#include "causalgan/engine/loop/loop.h"
#include "causalgan/run/plan/plan.h"

namespace causalgan {

/// Carries out `--plan-minutes`. It times a few steps on made-up rows, and sets the steps so that
/// the run ends about that long after `start`. The SCM keeps its usual steps if they fit,
/// and the images get the rest of the time. A stage that a `resumed` run already has keeps its
/// steps, so that it ends as an unbroken run does. All ranks call this.
void fit_steps_to_time(RunPlan& plan, const std::optional<RunOptions>& resumed,
                       Clock::time_point start);

}  // namespace causalgan
