#pragma once

#include "causalgan/run/plan/plan.h"

namespace causalgan {

/// Throws InputError on every rank, naming a difference between two ranks in the options, the
/// graph, the labels or the kind of device. Paths, threads, towers, microbatches and time limits
/// may differ.
void require_agreement(const RunPlan& plan);

}  // namespace causalgan
