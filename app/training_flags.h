#pragma once

#include <CLI/CLI.hpp>

#include "options/run_options.h"

namespace causalgan::app {

/// `--node` and `--image-node`.
void add_node_flags(CLI::App& command, std::vector<std::string>& nodes, std::string& image_node);

/// Those that decide what a pack holds, and where it lies.
void add_picture_flags(CLI::App& command, RunOptions& options, Invocation& invocation);

/// The flags of `pretrain`, and with `options.images`, those of `train`.
void add_training_flags(CLI::App& command, RunOptions& options, Invocation& invocation);

void add_missing_flag(CLI::App& command, Missing& missing);

}  // namespace causalgan::app
