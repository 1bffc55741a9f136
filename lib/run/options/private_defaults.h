#pragma once

#include "causalgan/run/options/run_options.h"

namespace causalgan {

/// Replaces the defaults that do not suit noisy gradients, before any flag is read over them.
void use_private_defaults(RunOptions& options);

/// Changes those defaults further so that the generator starts from noisy statistics, if its model
/// gains from that.
void use_start_defaults(RunOptions& options);

/// Fills in what the user left open and what depends on the number of rows or groups.
void choose_private_batches(RunOptions& options, std::int64_t units);
/// Chooses the images' steps, unless `--steps` or `--epochs` has set them.
void choose_private_steps(RunOptions& options, std::int64_t units);

}  // namespace causalgan
