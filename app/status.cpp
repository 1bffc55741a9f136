#include "causalgan/run/use/status.h"
#include <nlohmann/json.hpp>
#include "causalgan/causalgan.h"
#include "causalgan/run/plan/privacy_plan.h"
#include "causalgan/run/use/command_options.h"
#include "commands.h"
#include "console.h"
#include "flags.h"

namespace causalgan::app {
namespace {

struct StatusFlags {
  std::string run;
  bool check = false;
  bool json = false;
};

ExitCode show_status(const StatusFlags& flags) {
  const RunFolder folder{flags.run};
  if (flags.check && !folder.holds_run()) return kFailed;
  const RunRecord record = read_record(folder);
  if (record.exported) throw InputError("{} is an export, which does not train", flags.run);
  const std::optional<Ledger> ledger =
      record.options.privacy.is_on() ? std::optional(read_ledger(folder)) : std::nullopt;
  const RunStatus status = run_status(folder, record, ledger);
  nlohmann::ordered_json json = {{"finished", status.finished},
                                 {"stage", status.stage},
                                 {"step", status.step},
                                 {"steps", status.steps}};
  add_statement(json, ledger);
  print_result(flags.json ? json_text(json)
                          : fmt::format("{}: {}\n{}", flags.run, status.describe(),
                                        ledger ? ledger->statement() + '\n' : ""));
  return flags.check && !status.finished ? kFailed : kDone;
}

}  // namespace

Command add_status(CLI::App& app) {
  const auto flags = std::make_shared<StatusFlags>();
  CLI::App& command =
      *app.add_subcommand("status", "Say whether a run is finished, and which step it last saved");
  OptionList options = declare_run_folder(flags->run);
  OptionSection{options}.add(
      flags->check,
      {.flag = "check", .help = "Exit with 1 if the run is not finished or has not begun"});
  add_json_option(options, flags->json);
  command.footer(R"(Examples:
  causalgan status runs/001 --json
  causalgan status runs/001 --check || sbatch job.sh)");
  return {&command, options, [flags](const Settings& /*settings*/) { return show_status(*flags); }};
}

}  // namespace causalgan::app
