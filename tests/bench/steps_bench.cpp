// Times whole training steps on the demo data, and prints the ratios between them.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <map>

#include "controller/kernels.h"
#include "controller/objective.h"
#include "core/allocator.h"
#include "data/demo.h"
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

void time_steps(benchmark::State& state, Objective& objective, const StageOptions& stage,
                int towers, int threads) {
  Towers pool(objective, BatchPlan(kDemoRows, stage.batch_size, 0),
              {.towers = towers, .threads = threads});
  std::int64_t step = 1;
  pool.run_step(step, 1'000'000);  // builds LibTorch's kernels
  while (state.KeepRunning()) pool.run_step(++step, 1'000'000);
}

void controller(benchmark::State& state, ControllerStep step, int threads) {
  ControllerObjective objective(demo_rows(), {.step = step}, 0, at::kCPU);
  time_steps(state, objective, RunOptions().controller_stage, 1, threads);
}

void image(benchmark::State& state, int towers, int threads) {
  const PackedImages images(*demo_images(), {32, 3}, user_cache_folder() / "packs", 2);
  const ControllerModel model(demo_rows().schema, ControllerOptions().node_width);
  const Controller untrained{model, model.layout.initial_values(Random(0))};
  CausalGan objective({demo_rows(), images, untrained}, {.image_size = 32, .channels = 3}, 0,
                      at::kCPU);
  time_steps(state, objective, RunOptions().image_stage, towers, threads);
}

void in_milliseconds(benchmark::Benchmark* benchmark) {
  benchmark->UseRealTime()
      ->Unit(benchmark::kMillisecond)
      ->MinTime(1)
      ->Repetitions(5)
      ->DisplayAggregatesOnly();
}

BENCHMARK_CAPTURE(controller, fused, ControllerStep::fused, 1)->Apply(in_milliseconds);
BENCHMARK_CAPTURE(controller, autograd, ControllerStep::autograd, 1)->Apply(in_milliseconds);
BENCHMARK_CAPTURE(controller, autograd_2_threads, ControllerStep::autograd, 2)
    ->Apply(in_milliseconds);
BENCHMARK_CAPTURE(image, 1_thread, 1, 1)->Apply(in_milliseconds);
BENCHMARK_CAPTURE(image, 2_threads, 1, 2)->Apply(in_milliseconds);
BENCHMARK_CAPTURE(image, 2_towers, 2, 2)->Apply(in_milliseconds);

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
  causalgan::MedianReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  reporter.print_ratio("controller/fused", "controller/autograd");
  reporter.print_ratio("controller/fused", "controller/autograd_2_threads");
  reporter.print_ratio("image/2_towers", "image/1_thread");
  reporter.print_ratio("image/2_towers", "image/2_threads");
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
