#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "causalgan/core/text.h"
#include "causalgan/data/demo/demo.h"
#include "causalgan/data/download/acquire.h"
#include "causalgan/data/download/checksums.h"
#include "causalgan/graph/load_graph.h"
#include "causalgan/run/plan/packing.h"
#include "causalgan/run/use/command_options.h"
#include "causalgan/scm/query/query.h"
#include "commands.h"
#include "console.h"
#include "flags.h"

namespace causalgan::app {
namespace {

struct DataFlags {
  AcquireOptions acquire;
  std::vector<std::string> sources;
  RunOptions run;  // Its `data` is also the folder that verify and demo take.
  Invocation invocation;
  std::int64_t count = 2000;
  std::int64_t first = 0;
  std::vector<std::string> actions;
  bool json = false;

  ExitCode finish(const nlohmann::ordered_json& result, const std::string& text) const {
    print_result(json ? json_text(result) : text);
    return kDone;
  }
};

ExitCode list_datasets(const DataFlags& flags) {
  nlohmann::ordered_json json;
  std::string text;
  for (const Manifest& manifest : built_in_manifests()) {
    json["datasets"].push_back(
        {{"name", manifest.name}, {"bytes", manifest.bytes()}, {"terms", manifest.terms}});
    text += fmt::format("{:15}{:>8}  {}\n", manifest.name, format_bytes(manifest.bytes()),
                        manifest.terms);
  }
  return flags.finish(json, text);
}

ExitCode report_acquired(const DataFlags& flags, const Acquired& acquired, std::string_view verb) {
  const std::string folder = acquired.folder.string();
  return flags.finish({{"folder", folder}, {"new_files", acquired.new_files}},
                      fmt::format("{} {} into {}.\nTry next:\n  {} data verify {}\n", verb,
                                  count_of(acquired.new_files, "file"), folder, program_name(),
                                  shell_word(folder)));
}

ExitCode run_download(const DataFlags& flags) {
  AcquireOptions options = flags.acquire;
  options.transfer.on_progress = [](const ManifestFile& file, std::uint64_t bytes) {
    show_transfer(file.name, bytes, file.bytes);
  };
  return report_acquired(flags, download_dataset(options), "Downloaded");
}

ExitCode run_import(const DataFlags& flags) {
  return report_acquired(flags, import_dataset(flags.acquire, flags.sources), "Imported");
}

ExitCode run_verify(const DataFlags& flags) {
  const RunOptions& run = flags.run;
  std::optional<CausalGraph> graph;
  if (!run.graph.empty()) graph = load_graph(run.graph, run.nodes, run.image_node);
  Verdict verdict = verify_dataset(run.data, graph ? &*graph : nullptr, flags.invocation.threads,
                                   run.dataset, run.window);
  const std::int64_t checksums =
      fs::is_directory(run.data) ? verify_checksums(run.data, verdict.problems) : 0;

  nlohmann::ordered_json json = {{"ok", verdict.problems.empty()},
                                 {"rows", verdict.rows},
                                 {"images", verdict.images},
                                 {"checksums", checksums},
                                 {"problems", nlohmann::ordered_json::array()}};
  std::string text;
  for (const auto& [what, remedy] : verdict.problems) {
    json["problems"].push_back({{"what", what}, {"remedy", remedy}});
    text += fmt::format("problem: {}\n  to mend it: {}\n", what, remedy);
  }
  flags.finish(
      json,
      fmt::format("{}{}: {}, {}, {}; {}\n", text, run.data, count_of(verdict.rows, "row"),
                  count_of(verdict.images, "good image"), count_of(checksums, "good checksum"),
                  count_of(std::ssize(verdict.problems), "problem")));
  return verdict.problems.empty() ? kDone : kFailed;
}

ExitCode run_pack(const DataFlags& flags) {
  const auto [path, images, framing] = pack_dataset(flags.run, flags.invocation);
  return flags.finish({{"pack", path.string()},
                       {"images", images},
                       {"image_size", framing.size},
                       {"image_height", framing.height()},
                       {"channels", framing.channels}},
                      fmt::format("Packed {} of {} x {} in {}\n", count_of(images, "image"),
                                  framing.size, framing.height(), path.string()));
}

ExitCode run_demo(const DataFlags& flags) {
  const std::string& folder = flags.run.data;
  Schema schema;
  for (const std::string& name : demo_names())
    schema.push_back({name, {}, NodeKind::binary, {"0", "1"}, {}});
  DemoAction action;
  for (const Assignment& set : parse_query(schema, flags.actions, {}).interventions)
    action.at(set.node) = set.value > 0;
  write_demo(folder, flags.first, flags.count, action);
  return flags.finish({{"folder", folder}, {"rows", flags.count}},
                      fmt::format("Wrote {} to {}\nTry next:\n  {} train --graph {} --data {}\n",
                                  count_of(flags.count, "face"), folder, program_name(), kDemoGraph,
                                  shell_word(folder)));
}

OptionList destination_options(AcquireOptions& acquire) {
  OptionList options;
  const OptionSection section{options};
  section.add(acquire.dataset, {.flag = "dataset",
                                .placeholder = "NAME",
                                .help = "A name from `data list`, or the file of a manifest",
                                .positional = true,
                                .required = true});
  section.add(acquire.folder, {.flag = "to",
                               .placeholder = "DIR",
                               .help = "The folder for the dataset (default: data/NAME)"});
  section.add(acquire.most_unpacked_gb,
              {.flag = "max-unpacked-gb",
               .bounds = {1e-9, 1e9, kZeroIsUnset},
               .help = "Refuse an archive that unpacks to more gigabytes than this (default: 20 "
                       "times its size, and at least 1)"});
  return options;
}

OptionList download_options(DataFlags& flags) {
  OptionList options = destination_options(flags.acquire);
  const OptionSection section{options};
  TransferOptions& transfer = flags.acquire.transfer;
  section.add(flags.acquire.mirror, {.flag = "mirror",
                                     .placeholder = "URL",
                                     .help = "Get each file from URL/NAME, and from nowhere else"});
  section.add(transfer.retries,
              {.flag = "retries",
               .bounds = {0, 100},
               .help = "How often to try an address again while the download makes no progress"});
  section.add(
      transfer.first_wait_seconds,
      {.flag = "retry-wait",
       .bounds = {0, 60},
       .help = "Seconds to wait before the first retry; each further wait is twice as long"});
  section.add(transfer.stall_seconds,
              {.flag = "stall-timeout",
               .bounds = {0.1, 86400},
               .help = "Give up a try after this many seconds without data"});
  return options;
}

OptionList import_options(DataFlags& flags) {
  OptionList options = destination_options(flags.acquire);
  OptionSection{options}.add(flags.sources, {.flag = "files",
                                             .placeholder = "FILE",
                                             .help = "Archives, tables of labels, or folders",
                                             .positional = true,
                                             .required = true});
  return options;
}

/// The dataset's folder, and those flags of `train`.
OptionList folder_options(DataFlags& flags, const char* help,
                          const std::vector<std::string>& training_flags) {
  OptionList options;
  OptionSection{options}.add(
      flags.run.data,
      {.flag = "folder", .placeholder = "DIR", .help = help, .positional = true, .required = true});
  borrow_training_options(options, flags.run, flags.invocation, training_flags);
  return options;
}

OptionList demo_options(DataFlags& flags) {
  OptionList options = folder_options(flags, "A new or empty folder", {});
  const OptionSection section{options};
  section.add(
      flags.count,
      {.flag = "count", .bounds = {1, 1e7}, .help = "How many faces to draw", .letter = 'n'});
  section.add(flags.first,
              {.flag = "first",
               .bounds = {0, 1e15},
               .help = fmt::format("The number of the first face. Training on the built-in demo "
                                   "never sees those from {} on",
                                   kDemoRows)});
  section.add(flags.actions,
              {.flag = "do",
               .placeholder = "NAME=VALUE",
               .help = "Draw the same individuals after this action: their true counterfactuals"});
  declare_threads(section, flags.invocation.threads);
  return options;
}

}  // namespace

std::vector<Command> add_data_commands(CLI::App& app) {
  CLI::App& group = *app.add_subcommand("data", "Download, import, verify and pack datasets");
  group.footer(R"(Examples:
  causalgan data download celeba --to data/celeba
  causalgan data import celeba archive.zip --to data/celeba
  causalgan data verify data/celeba)");
  const auto flags = std::make_shared<DataFlags>();
  std::vector<Command> commands;
  const auto add = [&](const char* name, const char* help, ExitCode (*run)(const DataFlags&),
                       OptionList options) {
    add_json_option(options, flags->json);
    commands.push_back({group.add_subcommand(name, help), options,
                        [flags, run](const Settings& /*settings*/) { return run(*flags); }});
  };
  add("list", "List the datasets that can be downloaded by name", list_datasets, {});
  add("download", "Download a dataset, and check every file", run_download,
      download_options(*flags));
  add("import", "Take in files that were fetched by hand", run_import, import_options(*flags));
  add("verify",
      "Check the checksums, every picture, every row, and with --graph, its nodes' values",
      run_verify,
      folder_options(*flags, "The dataset",
                     with_dataset_flags({"graph", "node", "image-node", "window", "array-channels",
                                         "images", "file-column", "threads"})));
  add("pack", "Decode the pictures into the cache, as training would", run_pack,
      folder_options(
          *flags, "The dataset",
          {"image-size", "channels", "crop", "fit", "resize", "window", "skip-bad-images",
           "cache-dir", "threads", "images", "file-column", "labels-from-names", "sheet", "join",
           "array-channels", "keep-all-pictures"}));
  add("demo", "Write the demo's cartoon faces as a dataset", run_demo, demo_options(*flags));
  return commands;
}

}  // namespace causalgan::app
