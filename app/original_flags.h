#pragma once

#include <CLI/CLI.hpp>
#include <span>
#include <string>
#include <vector>

#include "causalgan/core/ranks/ranks.h"

// The command line of mkocaoglu/CausalGAN's main.py.
namespace causalgan::app {

/// Whether the arguments are that command line: they have one of its flags before any of `app`'s
/// commands.
bool is_original_command(std::span<const std::string> arguments, const CLI::App& app);

/// The same command in our own words, which it also logs. Our own flags among the arguments go to
/// its end. Warns of flags that it does not honour, and throws InputError for those that it cannot.
std::vector<std::string> translate_original_command(std::span<const std::string> arguments,
                                                    const Ranks& ranks);

/// If `flag` is one of the original's, throws InputError with what to write after `command`.
void refuse_original_flag(const std::string& flag, const std::string& command);

}  // namespace causalgan::app
