#pragma once

#include <CLI/CLI.hpp>

#include "run/options.h"

namespace causalgan::app {

/// The flags of `pretrain`, and with `options.images`, those of `train`.
void add_training_flags(CLI::App& command, RunOptions& options, Invocation& invocation);

}  // namespace causalgan::app
