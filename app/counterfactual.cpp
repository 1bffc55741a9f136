#include <nlohmann/json.hpp>
#include "commands.h"
#include "console.h"
#include "core/text.h"
#include "flags.h"
#include "run/use/counterfactuals.h"

namespace causalgan::app {
namespace {

struct CounterfactualFlags {
  RunChoice run;
  CounterfactualOptions options;
  bool json = false;
};

ExitCode run_counterfactual(const CounterfactualFlags& flags) {
  const CounterfactualOptions& options = flags.options;
  const TrainedRun run = open_run(flags.run, shows_pictures(output_form(options.out)));
  const auto [rows, error] = write_counterfactuals(run, options, print_result);
  if (options.out.empty()) return kDone;
  nlohmann::ordered_json json = {{"out", options.out}, {"rows", rows}};
  std::string text = fmt::format("Wrote {} to {}\n", count_of(rows, "counterfactual"), options.out);
  if (error) {
    json["reconstruction_error"] = *error;
    text += fmt::format(
        "The reconstructions are off by {:.3f} of the range from black to white. Look at {}\n",
        *error, (fs::path(options.out) / "sheet.png").string());
  }
  if (options.rows.empty() && !options.has_real_pictures()) {
    add_statement(json, run.ledger);
  } else {
    add_lack_of_cover(json, run.ledger);
  }
  print_result(flags.json ? json_text(json) : text);
  return kDone;
}

}  // namespace

Command add_counterfactual(CLI::App& app) {
  const auto flags = std::make_shared<CounterfactualFlags>();
  CounterfactualOptions& options = flags->options;
  CLI::App& command = *app.add_subcommand(
      "counterfactual", "What the same individuals would have been after an action");
  add_run_argument(command, flags->run);
  add_query_flags(command, options.interventions, options.evidence);
  command.get_option("--do")->required();
  CLI::Option* given = command.get_option("--given")->description(
      "Generate only individuals who have this before the action. May be repeated");
  CLI::Option* rows = command.add_option("--rows", options.rows, "A table of observed rows")
                          ->type_name("FILE")
                          ->excludes(given);
  command.add_option("--data", options.data, "A dataset with real pictures")
      ->type_name("D")
      ->excludes(rows, given);
  command.add_flag("--held-out", options.held_out, "Take the real pictures that the run held out")
      ->excludes(rows, given);
  add_number(command, "-n,--count", options.count, 1, 1e15,
             "How many (default: all of --rows, else 64)");
  add_number(command, "--search-steps", options.steps, 0, 1e6,
             "Steps of the search for a real picture's noise");
  add_seed_flag(command, options.seed);
  CLI::Option* out =
      command
          .add_option(
              "--out", options.out,
              "labels.csv, grid.png, or for real pictures a folder/ (default: CSV on stdout)")
          ->type_name("PATH");
  add_json_flag(command, flags->json)->needs(out);
  command.footer(R"(Examples:
  causalgan counterfactual runs/001 --do Male=1 --given Male=0 --out grid.png
  causalgan counterfactual runs/001 --do Smiling=1 --rows observed.csv --out labels.csv
  causalgan counterfactual runs/001 --do Eyeglasses=1 --data photos/ --out edited/)");
  return {&command, [flags](const auto& /*parse_again*/) { return run_counterfactual(*flags); }};
}

}  // namespace causalgan::app
