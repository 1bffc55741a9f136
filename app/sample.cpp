#include <nlohmann/json.hpp>

#include "causalgan/core/text.h"
#include "causalgan/run/use/command_options.h"
#include "causalgan/run/use/sampling.h"
#include "commands.h"
#include "console.h"
#include "flags.h"
#include "open_runs.h"

namespace causalgan::app {
namespace {

struct SampleFlags {
  SampleOptions options;
  bool json = false;
};

ExitCode run_sample(const SampleFlags& flags) {
  const SampleOptions& options = flags.options;
  const TrainedRun& run = opened_run(options.run, draws_images(options));
  write_samples(run, options, print_result);
  if (flags.json) {
    nlohmann::ordered_json json = {{"out", options.out}, {"rows", options.count}};
    json["warnings"] = logged_warnings();
    add_statement(json, run.ledger);
    print_result(json_text(json));
  } else if (!options.out.empty()) {
    print_result("Wrote " + count_of(options.count, "sample") + " to " + options.out + "\n");
  }
  return kDone;
}

}  // namespace

Command add_sample(CLI::App& app) {
  const auto flags = std::make_shared<SampleFlags>();
  CLI::App& command = *app.add_subcommand("sample", "Draw labels or images from a run");
  OptionList options = declare_sample_options(flags->options);
  OptionSection{options}.add(
      flags->options.also,
      {.flag = "also",
       .placeholder = "PATH",
       .help = "A second place for the same samples, in another form than that of --out",
       .needs = {"out"}});
  add_json_option(options, flags->json, /*needs=*/{"out"});
  command.footer(R"(Examples:
  causalgan sample runs/001 --given Mustache=1 --out given.png
  causalgan sample runs/001 --do Mustache=1 --given Young=1 -n 100000 --out labels.csv
  causalgan sample runs/001 --do 'Male~uniform' --do 'Young~uniform' -n 5000 --out balanced/
  causalgan sample runs/001 -n 5000 --out generated/
  causalgan sample runs/001 -n 5000 --out labels.csv --array pictures.npy)");
  return {&command, options, [flags](const Settings& /*settings*/) { return run_sample(*flags); }};
}

}  // namespace causalgan::app
