#pragma once

#include "causalgan/data/tables/schema.h"
#include "causalgan/run/options/run_options.h"

namespace causalgan {

/// Replaces the defaults that do not suit noisy gradients, before any flag is read over them.
void use_private_defaults(RunOptions& options);

/// Changes those defaults further so that the generator starts from noisy statistics, if its model
/// gains from that.
void use_start_defaults(RunOptions& options);

/// Decides which nodes are learnt from noisy counts. Call it after choose_private_batches.
void choose_tables(RunOptions& options, const Schema& schema, std::int64_t units);

/// Fills in what the user left open and what depends on the number of rows or groups.
void choose_private_batches(RunOptions& options, std::int64_t units);
/// Chooses the steps that neither `--steps` nor `--epochs` has set, and the SCM's rate.
void choose_private_steps(RunOptions& options, std::int64_t units);

/// `--dp-clip` in the units of the stage's loss, so that 1 suits both stages. Without that flag,
/// the SCM's norm grows with the `units` and the budget.
double clipping_norm(const RunOptions& options, const std::string& stage, std::int64_t units = 0);

}  // namespace causalgan
