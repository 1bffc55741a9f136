#pragma once

#include "data/dataset.h"
#include "run/options.h"

// The defaults that depend on the data. Each fills only what the user left open.
namespace causalgan {

void choose_controller_defaults(RunOptions& options, std::int64_t rows);

/// Looks at a few of the pictures, for their size and whether they have colour.
void choose_image_defaults(RunOptions& options, Dataset::Layout layout, const ImageSource& images);

}  // namespace causalgan
