#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include "causalgan/core/text.h"
#include "causalgan/run/store/edit_scores_file.h"
#include "causalgan/run/use/command_options.h"
#include "causalgan/run/use/counterfactuals.h"
#include "commands.h"
#include "console.h"
#include "flags.h"
#include "open_runs.h"

namespace causalgan::app {
namespace {

struct CounterfactualFlags {
  RunChoice run;
  CounterfactualOptions options;
  bool json = false;
};

ExitCode run_counterfactual(const CounterfactualFlags& flags) {
  const CounterfactualOptions& options = flags.options;
  const TrainedRun& run = opened_run(flags.run, Outputs(options.out, options.also).shows_images());
  const auto [rows, scores] = write_counterfactuals(run, options, print_result);
  if (options.out.empty()) return kDone;
  nlohmann::ordered_json json = {
      {"out", options.out}, {"rows", rows}, {"warnings", logged_warnings()}};
  std::string text = fmt::format("Wrote {} to {}\n", count_of(rows, "counterfactual"), options.out);
  if (options.has_real_images()) {
    json["reconstruction_error"] = nullptr;
    json["method"] = "editor";
    json["editor_scores"] = nlohmann::ordered_json::array();
  }
  for (const auto& [node, to, quality] : scores) {
    json["editor_scores"].push_back({{"node", node}, {"to", to}});
    put_edit_quality(json["editor_scores"].back(), quality);
    text +=
        fmt::format("After training, edits of {} to {} had {}.\n", node, to, quality.describe());
  }
  if (output_form(options.out) == OutputForm::folder)
    text += fmt::format("Look at {}\n", (fs::path(options.out) / "sheet.png").string());
  if (options.rows.empty() && !options.has_real_images()) {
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
  CLI::App& command = *app.add_subcommand(
      "counterfactual", "Show what the same individuals would have been after an action");
  OptionList options = declare_counterfactual_options(flags->run, flags->options);
  OptionSection{options}.add(
      flags->options.also,
      {.flag = "also",
       .placeholder = "PATH",
       .help = "A second place for the same result, in another form than that of --out",
       .needs = {"out"}});
  add_json_option(options, flags->json, /*needs=*/{"out"});
  command.footer(R"(Examples:
  causalgan counterfactual runs/001 --do Male=1 --given Male=0 --out grid.png
  causalgan counterfactual runs/001 --do Smiling=1 --rows observed.csv --out labels.csv
  causalgan counterfactual runs/001 --do Eyeglasses=1 --data photos/ --full-size --out edited/
  causalgan counterfactual runs/001 --do age=@target_age --held-out --given sex=F --out edited/)");
  return {&command, options,
          [flags](const Settings& /*settings*/) { return run_counterfactual(*flags); }};
}

}  // namespace causalgan::app
