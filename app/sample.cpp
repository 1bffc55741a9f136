#include <nlohmann/json.hpp>

#include "commands.h"
#include "console.h"
#include "core/text.h"
#include "flags.h"
#include "run/use/sampling.h"

namespace causalgan::app {
namespace {

struct SampleFlags {
  SampleOptions options;
  bool json = false;
};

ExitCode run_sample(const SampleFlags& flags) {
  const SampleOptions& options = flags.options;
  const std::optional<Ledger> ledger = sample_run(options, print_result);
  if (flags.json) {
    nlohmann::ordered_json json = {{"out", options.out}, {"rows", options.count}};
    add_statement(json, ledger);
    print_result(json_text(json));
  } else if (!options.out.empty()) {
    print_result("Wrote " + count_of(options.count, "sample") + " to " + options.out + "\n");
  }
  return kDone;
}

}  // namespace

Command add_sample(CLI::App& app) {
  const auto flags = std::make_shared<SampleFlags>();
  SampleOptions& options = flags->options;
  CLI::App& command = *app.add_subcommand("sample", "Draw labels or images from a run");
  add_run_argument(command, options.run);
  add_number(command, "-n,--count", options.count, 1, 1e15, "How many");
  add_query_flags(command, options.interventions, options.evidence);
  add_seed_flag(command, options.seed);
  CLI::Option* out =
      command.add_option("--out", options.out,
                         "labels.csv, grid.png, or a folder/ of images (default: CSV on stdout)");
  out->type_name("PATH");
  add_json_flag(command, flags->json)->needs(out);
  command.footer(R"(Examples:
  causalgan sample runs/001 --given Mustache=1 --out given.png
  causalgan sample runs/001 --do Mustache=1 --given Young=1 -n 100000 --out labels.csv
  causalgan sample runs/001 -n 5000 --out generated/)");
  return {&command, [flags](const auto& /*parse_again*/) { return run_sample(*flags); }};
}

}  // namespace causalgan::app
