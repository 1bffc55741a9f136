// The product's side of scripts/bench. workers.py describes what it reads and prints.

#include <ATen/Parallel.h>
#include <ATen/ops/ones.h>
#include <CLI/CLI.hpp>
#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "bench/speed/trace.h"
#include "causalgan/core/allocator.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/ranks/session.h"
#include "causalgan/core/text.h"
#include "causalgan/data/dataset.h"
#include "causalgan/engine/backend/devices.h"
#include "causalgan/run/use/trained_run.h"
#include "causalgan/scm/mechanisms/kernels.h"

namespace causalgan {
namespace {

using Json = nlohmann::json;

struct Flags {
  std::string task;
  WorkloadOptions workload;
  Placement placement;
  std::string devices = "cpu";
  bool eager = false;
  std::string trace;
  std::string jpegs;
  std::string run;
};

/// `run` does some units of work, and returns their number. `finish` waits for them, and gives the
/// seconds of all waits for data so far.
void serve(const Ranks& ranks, const Json& facts, const std::function<std::int64_t()>& run,
           const std::function<double()>& finish) {
  const auto print = [&](const Json& line) {
    if (ranks.leads()) std::cout << line << '\n' << std::flush;
  };
  run();
  double waited = finish();
  print(facts);
  while (true) {
    std::string line;
    if (ranks.leads()) std::getline(std::cin, line);
    line = ranks.broadcast(line);
    if (line.empty()) return;
    const auto start = std::chrono::steady_clock::now();
    const auto elapsed = [&] {
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    std::int64_t units = run();
    while (!ranks.any(elapsed() >= std::stod(line))) units += run();
    const double before = std::exchange(waited, finish());
    print({{"seconds", elapsed() / static_cast<double>(units)},
           {"waiting", (waited - before) / elapsed()}});
  }
}

void serve_steps(const Flags& flags) {
  Workload workload(flags.workload, flags.placement);
  if (!flags.trace.empty()) return write_trace(workload, flags.trace);
  constexpr std::int64_t kSteps = 4;  // one of them has CausalGAN's penalty
  // In the first steps, a GPU records its graphs, and SOAP refines its bases more often.
  const int warm_up = workload.objective().groups.front().adam.soap ? 100
                      : flags.placement.on_cpu()                    ? 0
                                                                    : 12;
  for (int i = 0; i < warm_up; ++i) workload.step();
  std::int64_t weights = 0;
  for (const ParameterGroup& group : workload.objective().groups) weights += group.layout.size();
  serve(
      flags.placement.ranks,
      {{"operations", workload.operations()}, {"gradient_bytes", weights * sizeof(float)}},
      [&] {
        for (int i = 0; i < kSteps; ++i) workload.step();
        return kSteps;
      },
      [&] {
        workload.towers().settle();
        return workload.towers().seconds_waited_for_data();
      });
}

void serve_sgemm(const Placement& placement) {
  const at::Device device = placement.devices.front();
  const std::int64_t side = device.is_cpu() ? 2048 : 8192;
  at::set_num_threads(placement.threads);
  const at::Tensor factor = at::ones({side, side}, at::device(device).dtype(at::kFloat));
  const at::Tensor product = factor.clone();
  serve(
      {},
      {{"operations", 2 * side * side * side},
       {"hardware", device.is_cpu() ? simd_target_name() : gpu::describe(device).name}},
      [&] { return product.addmm_(factor, factor, /*beta=*/0)[0][0].item<float>() > 0; },
      [] { return 0; });
}

/// Packs a dataset as `train` packs CelebA, into the folder `trace`, and leaves the pixels there.
void serve_packing(const Flags& flags) {
  const std::unique_ptr<ImageSource> images = open_images(open_dataset(flags.jpegs));
  const auto pack = [&] { return PackedImages(*images, {64, 3, 108}, flags.trace, 1); };
  const PackedImages first = pack();
  require_usable(first.bad(), std::vector<std::int64_t>{0});
  write_file_atomically(fs::path(flags.trace) / "pixels", as_chars(first.pixels()));
  serve(
      {}, Json::object(),
      [&] {
        fs::remove(first.path());
        pack();
        return images->rows();
      },
      [] { return 0; });
}

/// Generates a run's images from inputs that are ready, and drops them.
void serve_drawing(const Flags& flags) {
  const TrainedRun run = open_run({flags.run});
  constexpr std::int64_t kRows = 250;
  const at::Tensor input =
      run.images().input(std::vector<float>(kRows * run.record.schema.size()), 0, 0);
  const auto draw = [&] {
    std::int64_t count = 0;
    while (count < 10'000) count += std::ssize(run.images().draw(input));
    return count;
  };
  serve({}, Json::object(), draw, [] { return 0; });
}

int run_worker(int argc, char** argv, const Ranks& ranks) {
  const std::map<std::string, Task> tasks = {
      {"paper", Task::paper_wgan},    {"gan", Task::gan},       {"began", Task::began},
      {"modulated", Task::modulated}, {"editor", Task::editor}, {"judges", Task::discriminators}};
  const std::map<std::string, Precision> precisions = {
      {"fp32", Precision::fp32}, {"tf32", Precision::tf32}, {"bf16", Precision::bf16}};
  Flags flags;
  Placement& placement = flags.placement;
  CLI::App app("A worker of scripts/bench");
  app.option_defaults()->take_last();
  app.add_option("task", flags.task,
                 "paper, gan, began, modulated, editor, judges, sgemm, draw or pack")
      ->required();
  app.add_option("--size", flags.workload.size);
  app.add_option("--copies", flags.workload.copies);
  app.add_flag("--autograd", flags.workload.autograd);
  app.add_flag("--private", flags.workload.is_private);
  app.add_flag("--modulated", flags.workload.modulated_discriminators);
  app.add_flag("!--no-fused-kernels", placement.fuses);
  app.add_option("--devices", flags.devices);
  app.add_option("--towers", placement.towers, "0 for as many as training would take for images");
  app.add_option("--threads", placement.threads);
  app.add_option("--precision", placement.precision)
      ->transform(CLI::CheckedTransformer(precisions));
  app.add_flag("--no-capture", flags.eager);
  app.add_option("--trace", flags.trace);
  app.add_option("--jpegs", flags.jpegs);
  app.add_option("--run", flags.run);
  CLI11_PARSE(app, argc, argv);

  placement.ranks = ranks;
  placement.devices = choose_devices(flags.devices, ranks);
  if (!placement.on_cpu() && !flags.eager) placement.make_recorder = gpu::make_graph_recorder;
  if (!flags.trace.empty()) flags.workload.noise = 0;  // no peer could repeat it
  if (flags.task == "sgemm") {
    serve_sgemm(placement);
  } else if (flags.task == "draw") {
    serve_drawing(flags);
  } else if (flags.task == "pack") {
    serve_packing(flags);
  } else {
    flags.workload.task = tasks.at(flags.task);
    serve_steps(flags);
  }
  return 0;
}

}  // namespace
}  // namespace causalgan

int main(int argc, char** argv) try {
  causalgan::keep_freed_memory();
  const causalgan::RankSession session(
      [](const std::string& message) { std::cerr << message << '\n'; });
  return causalgan::run_worker(argc, argv, session.ranks());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
