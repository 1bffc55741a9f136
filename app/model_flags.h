#pragma once

#include <CLI/CLI.hpp>

#include "options/run_options.h"

namespace causalgan::app {

/// The controller's flags, and with `options.images`, the image models'.
void add_model_flags(CLI::App& command, RunOptions& options);

/// Call it once the flags are parsed. It throws InputError for one that the chosen models do not
/// have, and lets an explicit number of steps switch early stopping off.
void settle_model_flags(const CLI::App& command, RunOptions& options);

}  // namespace causalgan::app
