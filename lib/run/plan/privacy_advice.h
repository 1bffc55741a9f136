#pragma once

#include "causalgan/run/plan/plan.h"

namespace causalgan {

/// Sentences that say which parts of a private run will be mostly noise, because its budget is too
/// small for its rows. They rest on public numbers alone, so reading them costs no privacy.
std::vector<std::string> budget_warnings(const RunPlan& plan);

}  // namespace causalgan
