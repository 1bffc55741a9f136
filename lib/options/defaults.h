#pragma once

#include "data/dataset.h"
#include "options/run_options.h"

namespace causalgan {

/// The options before any flag but these has been read.
RunOptions default_options(Preset preset, ImageModel model, bool images);

// The defaults that depend on the data or the machine. Each fills only what the user left open.

/// The original's batch for each device, times `towers`.
void choose_paper_batches(RunOptions& options, int towers);
/// `model` is empty for a controller alone.
std::int64_t paper_batch_per_tower(std::optional<ImageModel> model);

void choose_controller_defaults(RunOptions& options, std::int64_t rows);

/// Looks at a few of the pictures, for their size and whether they have colour.
void choose_image_defaults(RunOptions& options, Dataset::Layout layout, const ImageSource& images);

}  // namespace causalgan
