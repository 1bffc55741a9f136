#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <vector>

#include "ranks/ranks.h"

namespace causalgan::app {

enum ExitCode { kDone = 0, kFailed = 1, kBadInput = 2, kInterrupted = 130 };

/// A subcommand, and what to do once its flags are parsed.
struct Command {
  CLI::App* parser;

  /// `parse_again` reads the command line once more, over whatever the flags' variables hold.
  std::function<ExitCode(const std::function<void()>& parse_again)> run;
  bool on_every_rank = false;  ///< otherwise rank 0 runs it alone
};

Command add_pretrain(CLI::App& app, const Ranks& ranks);
Command add_train(CLI::App& app, const Ranks& ranks);
Command add_doctor(CLI::App& app, const Ranks& ranks);
Command add_sample(CLI::App& app);
Command add_figures(CLI::App& app);
Command add_query(CLI::App& app);
Command add_counterfactual(CLI::App& app);
Command add_eval(CLI::App& app);
Command add_report(CLI::App& app);
Command add_status(CLI::App& app);
Command add_graph_check(CLI::App& group);
Command add_completion(CLI::App& app);
Command add_export(CLI::App& app);
Command add_privacy(CLI::App& app);
std::vector<Command> add_graph_commands(CLI::App& app);
std::vector<Command> add_data_commands(CLI::App& app);

}  // namespace causalgan::app
