#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "causalgan/run/options/run_options.h"
#include "commands.h"

// CLI11 splits the command line into flags and prints the help. The library's declarations decide
// what the flags are, and check their values.
namespace causalgan::app {

/// The innermost subcommand on the command line, or `app` if there is none.
const CLI::App& chosen_command(const CLI::App& app);

/// The words that choose a command, such as "data download".
std::string command_name(const CLI::App& command);

/// A command's long flags, without their dashes.
std::vector<std::string> flag_names(const CLI::App& command);

/// The options that a command takes, each flag once. The common ones come first, and then each
/// group's.
std::vector<const Option*> offered_options(const Command& command);

/// Whether only `--help-all` shows the option.
bool is_advanced(const Option& option);

/// What stands for the option's value, such as N. It is empty for a switch.
std::string placeholder_of(const Option& option);

/// The option's help, followed by its default and by what it applies to.
std::string full_help(const Command& command, const Option& option);

/// Gives the command's parser a flag for each of its options.
void add_flags(const Command& command);

/// Leaves the advanced flags out of the command's help, which then points to `--help-all`.
void hide_advanced_flags(const Command& command);

/// The flags that the command line gave, once it is parsed.
Settings given_settings(const Command& command);

/// Adds `--json`.
void add_json_option(OptionList& options, bool& json, std::vector<std::string> needs = {});

/// Returns `flags` followed by those that say how a dataset's labels are read.
std::vector<std::string> with_dataset_flags(std::vector<std::string> flags);

/// Adds some of the options of `train` to another command's.
void borrow_training_options(OptionList& options, RunOptions& run, Invocation& invocation,
                             const std::vector<std::string>& flags);

}  // namespace causalgan::app
