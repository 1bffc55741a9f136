#pragma once

#include "doctor/specimens.h"
#include "towers/placement.h"

// Measurements on the hardware at hand. Each error is relative, in the Euclidean norm, and the
// worst over the parameter groups and the losses. With several ranks, all make the same calls.
namespace causalgan {

/// Between the sums of two objectives with equal weights, each under its placement.
double sums_error(Objective& actual, const Placement& actual_placement, Objective& expected,
                  const Placement& expected_placement, bool is_private = false);

/// Trains under `placement`, and before each step compares its sums with those of an eager twin.
/// Throws RunError if the placement has a recorder and no step was replayed, or if its devices end
/// up with different weights.
double training_error(const Specimen& specimen, const Placement& placement,
                      const Placement& twin_placement);

/// Of sums whose exact value is known, over each of `devices` on each rank.
double reduction_error(const std::vector<c10::Device>& devices, const Ranks& ranks, bool nccl);

/// Of training, timed for about `seconds` after a warm-up.
double steps_per_second(Objective& objective, std::int64_t batch_size, const Placement& placement,
                        double seconds);

}  // namespace causalgan
