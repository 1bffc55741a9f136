#pragma once

#include "causalgan/core/ranks/ranks.h"
#include "causalgan/run/store/run_folder.h"

// What `--init` does: a new run's image networks start from those of another run.
namespace causalgan {

class ImageObjective;

/// Throws InputError unless the run that `options.init_run` names has image networks of the same
/// kind and size. If the options leave the images' size open, they get that run's.
void match_starting_run(RunOptions& options, const Ranks& ranks);

/// Copies the weights of the run's newest checkpoint, or of its generator if it has no checkpoint.
/// A label gets the weights of the node and level with its name, and keeps its own if there is
/// none. Where a tensor differs in shape otherwise, only the part that both have is copied.
void start_from_run(ImageObjective& objective, const RunFolder& run);

}  // namespace causalgan
