#pragma once

#include "causalgan/core/ranks/ranks.h"
#include "causalgan/run/store/run_folder.h"

// What `--init` does: a new run's image networks start from those of another run.
namespace causalgan {

class Objective;

/// Throws InputError unless the run that `options.init_run` names has image networks of the same
/// kind and size. If the options leave the images' size open, they get that run's.
void match_starting_run(RunOptions& options, const Ranks& ranks);

/// Copies the weights of the run's newest checkpoint, or of its generator if it has no checkpoint.
/// Where a tensor differs in shape, as for other labels, only the part that both have is copied.
void start_from_run(Objective& objective, const RunFolder& run);

}  // namespace causalgan
