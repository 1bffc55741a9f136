#include "causalgan/core/text.h"
#include "causalgan/run/use/command_options.h"
#include "causalgan/run/use/figure_files.h"
#include "commands.h"
#include "console.h"
#include "fit.h"
#include "flags.h"

namespace causalgan::app {
namespace {

struct FigureFlags {
  FigureOptions options;
  bool json = false;
};

ExitCode run_figures(const FigureFlags& flags) {
  const FigureResult result = write_run_figures(flags.options);
  nlohmann::ordered_json json = {{"out", result.folder.string()}, {"files", result.files}};
  add_fit(json, result.fit);
  print_result(flags.json
                   ? json_text(json)
                   : fmt::format("Wrote {} to {}\n{}", count_of(std::ssize(result.files), "file"),
                                 result.folder.string(), describe_fit(result.fit)));
  return kDone;
}

}  // namespace

Command add_figures(CLI::App& app) {
  const auto flags = std::make_shared<FigureFlags>();
  CLI::App& command = *app.add_subcommand(
      "figures", "Write the paper's figures, and tables of the labels beside the data's");
  OptionList options = declare_figure_options(flags->options);
  add_json_option(options, flags->json);
  command.footer(R"(Examples:
  causalgan figures runs/001
  causalgan figures runs/001 --of Mustache --seed 3 --out mustache/)");
  return {&command, options, [flags](const Settings& /*settings*/) { return run_figures(*flags); }};
}

}  // namespace causalgan::app
