// Times whole training steps on the demo data, and prints the ratios between them.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <map>

#include "controller/kernels.h"
#include "controller/objective.h"
#include "core/allocator.h"
#include "data/demo.h"
#include "device/devices.h"
#include "gan/causal_gan.h"
#include "graph/load_graph.h"
#include "run/options.h"
#include "towers/towers.h"

namespace causalgan {
namespace {

const Labels& demo_rows() {
  static const Labels labels = read_labels(demo_table(), load_graph("complete_big_causal_graph"));
  return labels;
}

Controller untrained_controller() {
  const ControllerModel model(demo_rows().schema, ControllerOptions().node_width);
  return {model, model.layout.initial_values(Random(0))};
}

void time_steps(benchmark::State& state, Objective& objective, const BatchPlan& plan,
                const Placement& placement) {
  Towers pool(objective, plan, placement);
  // The first steps build LibTorch's kernels, and on a GPU, the graphs. There the host stays at
  // most one step ahead, so its clock is the device's.
  std::int64_t step = 0;
  while (step < (placement.on_cpu() ? 1 : 12)) pool.run_step(++step, 1'000'000);
  while (state.KeepRunning()) pool.run_step(++step, 1'000'000);
}

void controller(benchmark::State& state, ControllerStep step, const Placement& placement) {
  ControllerObjective objective(demo_rows(), {.step = step}, 0, placement.devices.front());
  time_steps(state, objective, {kDemoRows, RunOptions().controller_stage.batch_size, 0}, placement);
}

void image(benchmark::State& state, int size, const Placement& placement) {
  const PackedImages images(*demo_images(), {size, 3}, user_cache_folder() / "packs", 2);
  const Controller untrained = untrained_controller();
  CausalGan objective({demo_rows(), images, untrained}, {.image_size = size, .channels = 3}, 0,
                      placement.devices.front());
  time_steps(state, objective, {kDemoRows, RunOptions().image_stage.batch_size, 0}, placement);
}

struct JudgesSetting {
  int width;
  bool is_private;
};

/// One update of the discriminator and the labeler, on real and generated rows.
void judges(benchmark::State& state, JudgesSetting setting, const Placement& placement) {
  constexpr std::int64_t kBatch = 256;
  const PackedImages images(*demo_images(), {32, 3}, user_cache_folder() / "packs", 2);
  const Controller untrained = untrained_controller();
  CausalGan objective({demo_rows(), images, untrained},
                      {.image_size = 32,
                       .channels = 3,
                       .discriminator_width = setting.width,
                       .discriminator_updates = 1},
                      0, placement.devices.front());
  objective.phases.pop_back();  // the generator's
  time_steps(state, objective,
             setting.is_private ? BatchPlan(kDemoRows, kBatch, 0, {1, 1, SecureKey::fresh()})
                                : BatchPlan(kDemoRows, kBatch, 0),
             placement);
}

template <typename Function, typename Setting>
void add(const std::string& name, Function function, Setting setting, const Placement& placement) {
  benchmark::RegisterBenchmark(name, function, setting, placement)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond)
      ->MinTime(1)
      ->Repetitions(5)
      ->DisplayAggregatesOnly();
}

void add_benchmarks() {
  add("controller/fused", controller, ControllerStep::fused, {});
  add("controller/autograd", controller, ControllerStep::autograd, {});
  add("controller/autograd_2_threads", controller, ControllerStep::autograd, {.threads = 2});
  add("image/1_thread", image, 32, {});
  add("image/2_threads", image, 32, {.threads = 2});
  add("image/2_towers", image, 32, {.towers = 2, .threads = 2});
  for (const int width : {16, 32}) {
    for (const bool is_private : {false, true}) {
      add(fmt::format("discriminator_{}/{}", width, is_private ? "private" : "plain"), judges,
          JudgesSetting{width, is_private}, {.towers = 2, .threads = 2});
    }
  }
  if (gpu::count() == 0) return;

  Placement placement{.devices = parse_devices("cuda:0")};
  add("image_64/gpu_eager", image, 64, placement);
  placement.make_recorder = gpu::make_graph_recorder;
  add("controller/gpu", controller, ControllerStep::autograd, placement);
  for (const Precision precision : {Precision::bf16, Precision::tf32, Precision::fp32}) {
    placement.precision = precision;
    add(fmt::format("image_64/gpu_{}", precision_name(precision)), image, 64, placement);
  }
  placement.devices = parse_devices("cuda");
  placement.towers = gpu::count();
  if (gpu::count() > 1) add("image_64/all_gpus", image, 64, placement);
}

/// Prints each benchmark's median, and keeps it.
class MedianReporter final : public benchmark::ConsoleReporter {
 public:
  MedianReporter() : ConsoleReporter(OO_None) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.aggregate_name != "median") continue;
      medians_[run.run_name.function_name] = run.GetAdjustedRealTime();
      ConsoleReporter::ReportRuns({run});
    }
  }

  void print_ratio(const std::string& fast, const std::string& slow) const {
    if (!medians_.contains(fast) || !medians_.contains(slow)) return;
    fmt::print("{} is {:.2f} x as fast as {}\n", fast, medians_.at(slow) / medians_.at(fast), slow);
  }

 private:
  std::map<std::string, double> medians_;
};

}  // namespace
}  // namespace causalgan

int main(int argc, char** argv) try {
  causalgan::keep_freed_memory();
  benchmark::Initialize(&argc, argv);
  benchmark::AddCustomContext("SIMD", causalgan::simd_target_name());
  causalgan::add_benchmarks();
  causalgan::MedianReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  reporter.print_ratio("controller/fused", "controller/autograd");
  reporter.print_ratio("controller/fused", "controller/autograd_2_threads");
  reporter.print_ratio("image/2_towers", "image/1_thread");
  reporter.print_ratio("image/2_towers", "image/2_threads");
  reporter.print_ratio("discriminator_16/plain", "discriminator_16/private");
  reporter.print_ratio("discriminator_32/plain", "discriminator_32/private");
  reporter.print_ratio("controller/fused", "controller/gpu");
  reporter.print_ratio("image_64/gpu_fp32", "image_64/gpu_eager");
  reporter.print_ratio("image_64/gpu_bf16", "image_64/gpu_fp32");
  reporter.print_ratio("image_64/all_gpus", "image_64/gpu_fp32");
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
