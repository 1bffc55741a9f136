#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include "causalgan/core/text.h"
#include "causalgan/run/use/command_options.h"
#include "causalgan/run/use/sharing.h"
#include "commands.h"
#include "console.h"
#include "flags.h"

namespace causalgan::app {
namespace {

struct ExportFlags {
  RunChoice run;
  std::string to;
  bool json = false;
};

ExitCode run_export(const ExportFlags& flags) {
  const auto [files, ledger] = export_run(open_run(flags.run), flags.to);
  nlohmann::ordered_json json = {{"out", flags.to}, {"files", files}};
  add_statement(json, ledger);
  print_result(flags.json ? json_text(json)
                          : fmt::format("Wrote {} to {}\n", list_some(files), flags.to));
  return kDone;
}

}  // namespace

Command add_export(CLI::App& app) {
  const auto flags = std::make_shared<ExportFlags>();
  CLI::App& command = *app.add_subcommand(
      "export", "Copy the parts of a run that sampling and editing need, to share them");
  OptionList options = declare_run_choice(flags->run);
  OptionSection{options}.add(flags->to, {.flag = "to",
                                         .placeholder = "DIR",
                                         .help = "A new or empty folder for the copy",
                                         .required = true});
  add_json_option(options, flags->json);
  command.footer(R"(Examples:
  causalgan export runs/001 --to published/)");
  return {&command, options, [flags](const Settings& /*settings*/) { return run_export(*flags); }};
}

}  // namespace causalgan::app
