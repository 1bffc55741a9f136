#pragma once

#include <string>
#include <vector>

#include "causalgan/core/files.h"

namespace causalgan {

/// Splits a command into its words as a shell would, with quotes, ~ and variables. It runs nothing.
/// Throws InputError if the command is empty, or needs a shell, as a pipe does.
std::vector<std::string> words_of_command(const std::string& command);

/// Runs a program without a shell and without input, and waits for it. Its standard output goes to
/// the file `output`. Throws InputError if it cannot be started, and RunError if it fails.
void run_child(std::vector<std::string> words, const fs::path& output);

}  // namespace causalgan
