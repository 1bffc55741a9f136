#pragma once

#include "causalgan/engine/towers/placement.h"
#include "causalgan/run/doctor/specimens.h"

// These functions take measurements on the hardware at hand. Each error is a relative error in the
// Euclidean norm, and is the worst over the parameter groups and the losses. With several ranks,
// all ranks must make the same calls.
namespace causalgan {

/// Returns the error between the summed gradients and losses of two objectives that have equal
/// weights, when each runs under its own placement.
double sums_error(Objective& actual, const Placement& actual_placement, Objective& expected,
                  const Placement& expected_placement, bool is_private = false);

/// Trains under `placement`. Before each step, it compares the sums with those of a twin that has
/// the same weights and runs eagerly, and it returns the worst error. Throws RunError if the
/// placement has a recorder and no step was replayed, or if its devices end up with different
/// weights.
double training_error(const Specimen& specimen, const Placement& placement,
                      const Placement& twin_placement);

/// Gives SOAP the same gradients on `device` and on the CPU, and returns the error of how far the
/// weights moved. The device replays the optimiser's products as graphs, as it does in training.
double optimiser_error(c10::Device device);

/// Adds up buffers whose exact total is known, one on each of `devices` on each rank, and returns
/// the error of the result.
double reduction_error(const std::vector<c10::Device>& devices, const Ranks& ranks, bool nccl);

/// Returns the speed of training, timed for about `seconds` after a warm-up.
double steps_per_second(Objective& objective, std::int64_t batch_size, const Placement& placement,
                        double seconds);

}  // namespace causalgan
