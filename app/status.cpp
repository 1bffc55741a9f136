#include "run/use/status.h"
#include <nlohmann/json.hpp>
#include "commands.h"
#include "console.h"
#include "core/error.h"
#include "flags.h"
#include "run/plan/privacy_plan.h"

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
      *app.add_subcommand("status", "Whether a run is finished, and its last saved step");
  add_run_argument(command, flags->run);
  command.add_flag("--check", flags->check,
                   "Exit with 1 unless it is finished, also if it has not begun");
  add_json_flag(command, flags->json);
  command.footer(R"(Examples:
  causalgan status runs/001 --json
  causalgan status runs/001 --check || sbatch job.sh)");
  return {&command, [flags](const auto& /*parse_again*/) { return show_status(*flags); }};
}

}  // namespace causalgan::app
