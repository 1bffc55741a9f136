#pragma once

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace causalgan {
struct RunChoice;
}

namespace causalgan::app {

/// The innermost subcommand on the command line, or `app` if there is none.
const CLI::App& chosen_command(const CLI::App& app);

/// The words that choose it, such as "data" and "download".
std::vector<std::string> command_words(const CLI::App& command);

/// A command's long flags, without their dashes.
std::vector<std::string> flag_names(const CLI::App& command);

/// Accepts a finite number from `low` to `high`, and names the value if it does not.
CLI::Validator within(double low, double high);

/// A flag that may be repeated, and takes one word each time.
CLI::Option* add_list_flag(CLI::App& command, const std::string& name,
                           std::vector<std::string>& values, const std::string& type,
                           const std::string& help);
/// --do and --given.
void add_query_flags(CLI::App& command, std::vector<std::string>& interventions,
                     std::vector<std::string>& evidence);
void add_run_argument(CLI::App& command, std::string& run);
/// The same, with --checkpoint.
void add_run_argument(CLI::App& command, RunChoice& run);
CLI::Option* add_json_flag(CLI::App& command, bool& json);
void add_devices_flag(CLI::App& command, std::string& devices);

/// A flag that shows its default, unless that is 0.
template <typename T>
CLI::Option* add_number(CLI::App& command, const std::string& name, T& value, double low,
                        double high, const std::string& help) {
  CLI::Option* option = command.add_option(name, value, help)->check(within(low, high));
  option->type_name(std::is_integral_v<T> ? "N" : "X");
  return value == 0 ? option : option->capture_default_str();
}

/// A flag that takes one of some names.
template <typename Enum>
void add_choice(CLI::App& command, const std::string& name, Enum& value,
                const std::vector<std::pair<std::string, Enum>>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const std::map<std::string, Enum> by_name(choices.begin(), choices.end());
  command
      .add_option_function<std::string>(
          name, [&value, by_name](const std::string& text) { value = by_name.at(text); }, help)
      ->check(CLI::IsMember(names).description(""))
      ->type_name(fmt::format("{}", fmt::join(names, "|")));
}

/// Adds `--seed`, which refuses what is not a whole number from 0 up.
CLI::Option* add_seed_flag(CLI::App& command, std::uint64_t& seed);

/// Lets `--config FILE.toml` set the chosen subcommand's flags. Keys stand at the top of the file
/// or under [subcommand], with dashes or underscores. The command line wins.
void enable_config_files(CLI::App& app);

}  // namespace causalgan::app
