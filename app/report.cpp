#include <nlohmann/json.hpp>
#include "causalgan/causalgan.h"
#include "causalgan/run/store/covered_places.h"
#include "causalgan/run/use/command_options.h"
#include "causalgan/run/use/report_page.h"
#include "commands.h"
#include "console.h"
#include "flags.h"

namespace causalgan::app {
namespace {

struct ReportFlags {
  RunChoice run;
  std::string out;
  bool json = false;
};

ExitCode run_report(const ReportFlags& flags) {
  const TrainedRun run = open_run(flags.run);
  const fs::path out = flags.out.empty() ? run.folder.report() : fs::path(flags.out);
  if (out.extension() != ".html") throw InputError("--out {}: expected a .html file", flags.out);
  require_true_statements("--out", out, run.ledger);
  make_folder(out.parent_path());
  write_file_atomically(out, report_page(run));
  nlohmann::ordered_json json = {{"out", out.string()}};
  add_statement(json, run.ledger);
  print_result(flags.json ? json_text(json) : fmt::format("Wrote {}\n", out.string()));
  return kDone;
}

}  // namespace

Command add_report(CLI::App& app) {
  const auto flags = std::make_shared<ReportFlags>();
  CLI::App& command = *app.add_subcommand("report", "Write one HTML page about a run");
  OptionList options = declare_run_folder(flags->run.folder);
  OptionSection{options}.add(flags->out, {.flag = "out",
                                          .placeholder = "FILE.html",
                                          .help = "The file to write (default: RUN/report.html)"});
  declare_threads({options}, flags->run.threads);
  add_json_option(options, flags->json);
  command.footer(R"(Examples:
  causalgan report runs/001)");
  return {&command, options, [flags](const Settings& /*settings*/) { return run_report(*flags); }};
}

}  // namespace causalgan::app
