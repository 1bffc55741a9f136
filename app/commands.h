#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <map>
#include <vector>

#include "causalgan/core/ranks/ranks.h"
#include "causalgan/run/options/settings.h"

namespace causalgan::app {

enum ExitCode { kDone = 0, kFailed = 1, kBadInput = 2, kInterrupted = 130 };

/// A subcommand, its options, and what it does once they are set.
struct Command {
  CLI::App* parser;
  OptionList options;  ///< They are bound to variables that `run` keeps alive.
  /// Does the work. The settings have been applied to the options already.
  std::function<ExitCode(const Settings&)> run;
  bool on_every_rank = false;  ///< Otherwise rank 0 runs it alone.
  /// Returns the defaults to show, by flag, where they are not simply the variables' values.
  std::function<const std::map<std::string, std::string>&()> defaults = nullptr;
};

struct Failure {
  std::string message;
  ExitCode code;
};

/// What to tell the user about an error that ended a command.
Failure explain(const std::exception& error);

/// Adds every command but `explore`, `serve` and `reference`, which are about the others.
std::vector<Command> add_commands(CLI::App& app, const Ranks& ranks);

/// The command's settings from the file `config`, if one is named, overruled by those `given`.
Settings gather_settings(const Command& chosen, const std::vector<Command>& commands,
                         const std::string& config, const Settings& given);

Command add_pretrain(CLI::App& app, const Ranks& ranks);
Command add_train(CLI::App& app, const Ranks& ranks);
Command add_doctor(CLI::App& app, const Ranks& ranks);
Command add_sample(CLI::App& app);
Command add_figures(CLI::App& app);
Command add_query(CLI::App& app);
Command add_counterfactual(CLI::App& app);
Command add_audit(CLI::App& app);
Command add_eval(CLI::App& app);
Command add_report(CLI::App& app);
Command add_status(CLI::App& app);
Command add_graph_check(CLI::App& group);
Command add_graph_identify(CLI::App& group);
Command add_completion(CLI::App& app);
/// `commands` must outlive the result, and be complete by the time that it runs.
Command add_reference(CLI::App& app, const std::vector<Command>& commands);
Command add_serve(CLI::App& app, const Ranks& ranks);
Command add_explore(CLI::App& app, const Ranks& ranks);
Command add_describe(CLI::App& app);
Command add_export(CLI::App& app);
Command add_privacy(CLI::App& app);
std::vector<Command> add_graph_commands(CLI::App& app);
std::vector<Command> add_data_commands(CLI::App& app);

}  // namespace causalgan::app
