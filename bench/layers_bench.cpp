// Times each pass of the default networks' convolutions, on one thread and a tower's 32 rows.

#include <ATen/Parallel.h>
#include <ATen/ops/rand.h>
#include <benchmark/benchmark.h>

#include "causalgan/core/allocator.h"
#include "causalgan/engine/nn/layers.h"

namespace causalgan {
namespace {

enum class Direction { forward, to_input, to_weights };

/// Its rate counts the operations of a direct convolution.
void convolution(benchmark::State& state, Direction direction) {
  constexpr int kRows = 32;
  const std::int64_t side = state.range(0);
  const std::int64_t inputs = state.range(1);
  Network network;
  add_downsample(network, "down", static_cast<int>(inputs), static_cast<int>(state.range(2)));
  const at::Tensor weights = at::rand({network.layout().size()});
  const at::Tensor images = at::rand({kRows, side, side, inputs}).permute({0, 3, 1, 2});
  const Pass pass = network.forward(weights, images);
  const Wanted wanted =
      direction == Direction::to_weights ? Wanted{weights.clone()} : Wanted{{}, /*input=*/true};
  while (state.KeepRunning()) {
    direction == Direction::forward ? network.forward(weights, images).output
                                    : network.backward(pass, pass.output, wanted);
  }
  state.counters["flop"] = {static_cast<double>(pass.output.numel() * inputs * 32),
                            benchmark::Counter::kIsIterationInvariantRate};
}

void add_benchmarks() {
  for (const auto& [name, direction] : {std::pair("forward", Direction::forward),
                                        {"to_input", Direction::to_input},
                                        {"to_weights", Direction::to_weights}}) {
    auto* sizes = benchmark::RegisterBenchmark(name, convolution, direction);
    sizes->ArgNames({"side", "in", "out"})->Unit(benchmark::kMicrosecond);
    for (const int image : {32, 64}) {
      for (int side = image, inputs = 3, outputs = 32; side > 4; side /= 2, outputs *= 2)
        sizes->Args({side, std::exchange(inputs, outputs), outputs});
    }
  }
}

}  // namespace
}  // namespace causalgan

int main(int argc, char** argv) try {
  causalgan::keep_freed_memory();
  at::set_num_threads(1);
  benchmark::Initialize(&argc, argv);
  causalgan::add_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
