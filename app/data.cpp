#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "commands.h"
#include "console.h"
#include "core/text.h"
#include "core/thread_team.h"
#include "data/demo/demo.h"
#include "download/acquire.h"
#include "download/checksums.h"
#include "flags.h"
#include "graph/load_graph.h"
#include "run/plan/packing.h"
#include "training_flags.h"

namespace causalgan::app {
namespace {

struct DataFlags {
  AcquireOptions acquire;
  std::vector<std::string> sources;
  RunOptions run;  // `data` is also the folder of verify and demo
  Invocation invocation;
  std::int64_t count = 2000;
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
  Verdict verdict =
      verify_dataset(run.data, graph ? &*graph : nullptr, static_cast<int>(allowed_cores().size()));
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
                       {"channels", framing.channels}},
                      fmt::format("Packed {0} of {1} x {1} in {2}\n", count_of(images, "image"),
                                  framing.size, path.string()));
}

ExitCode run_demo(const DataFlags& flags) {
  const std::string& folder = flags.run.data;
  write_demo(folder, flags.count);
  return flags.finish({{"folder", folder}, {"rows", flags.count}},
                      fmt::format("Wrote {} to {}\nTry next:\n  {} train --graph {} --data {}\n",
                                  count_of(flags.count, "face"), folder, program_name(), kDemoGraph,
                                  shell_word(folder)));
}

void add_destination_flags(CLI::App& command, AcquireOptions& options) {
  command.add_option("dataset", options.dataset, "A name from data list, or a manifest's file")
      ->required()
      ->type_name("NAME");
  command.add_option("--to", options.folder, "The dataset's folder (default: data/NAME)")
      ->type_name("DIR");
  add_number(command, "--max-unpacked-gb", options.most_unpacked_gb, 1e-9, 1e9,
             "Refuse an archive that holds more (default: 20 times its size, and 1 at least)");
}

void add_transfer_flags(CLI::App& command, AcquireOptions& options) {
  command
      .add_option("--mirror", options.mirror, "Get each file from URL/NAME, and from nowhere else")
      ->type_name("URL");
  add_number(command, "--retries", options.transfer.retries, 0, 100,
             "Further tries of an address that gets no further");
  add_number(command, "--retry-wait", options.transfer.first_wait_seconds, 0, 60,
             "Seconds before the first; they double");
  add_number(command, "--stall-timeout", options.transfer.stall_seconds, 0.1, 86400,
             "Seconds without a byte that end a try");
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
  const auto add = [&](const char* name, const char* help,
                       ExitCode (*run)(const DataFlags&)) -> CLI::App& {
    CLI::App* command = group.add_subcommand(name, help);
    add_json_flag(*command, flags->json);
    commands.push_back(
        {command, [flags, run](const auto& /*parse_again*/) { return run(*flags); }});
    return *command;
  };
  const auto add_folder = [&](CLI::App& command, const char* help) {
    command.add_option("folder", flags->run.data, help)->required()->type_name("DIR");
  };

  add("list", "The datasets that can be downloaded by name", list_datasets);

  CLI::App& download = add("download", "Download a dataset, and check every file", run_download);
  add_destination_flags(download, flags->acquire);
  add_transfer_flags(download, flags->acquire);

  CLI::App& importer = add("import", "Take in files that were fetched by hand", run_import);
  add_destination_flags(importer, flags->acquire);
  importer.add_option("files", flags->sources, "Archives, label tables or folders")
      ->required()
      ->type_name("FILE")
      ->take_all();

  CLI::App& verify = add("verify", "Check the checksums, every picture and every row", run_verify);
  add_folder(verify, "The dataset");
  verify.add_option("--graph", flags->run.graph, "Also check the values of this graph's nodes")
      ->type_name("G");
  add_node_flags(verify, flags->run.nodes, flags->run.image_node);

  CLI::App& pack = add("pack", "Decode the pictures into the cache, as training would", run_pack);
  add_folder(pack, "The dataset");
  add_picture_flags(pack, flags->run, flags->invocation);
  add_number(pack, "--threads", flags->invocation.threads, 1, 1024, "Default: one for each core");

  CLI::App& demo = add("demo", "Write the demo's cartoon faces as a dataset", run_demo);
  add_folder(demo, "A new or empty folder");
  add_number(demo, "-n,--count", flags->count, 1, 1e7, "How many");
  return commands;
}

}  // namespace causalgan::app
