#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <string>
#include <vector>

namespace causalgan::app {

/// A command's long flags, without their dashes.
std::vector<std::string> flag_names(const CLI::App& command);

/// Accepts a finite number from `low` to `high`, and names the value if it does not.
CLI::Validator within(double low, double high);

/// Adds `--seed`, which refuses what is not a whole number from 0 up.
CLI::Option* add_seed_flag(CLI::App& command, std::uint64_t& seed);

/// Lets `--config FILE.toml` set the chosen subcommand's flags. Keys stand at the top of the file
/// or under [subcommand], with dashes or underscores. The command line wins.
void enable_config_files(CLI::App& app);

}  // namespace causalgan::app
