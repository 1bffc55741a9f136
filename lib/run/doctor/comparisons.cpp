#include "causalgan/run/doctor/comparisons.h"

#include <ATen/ops/arange.h>

#include <chrono>

#include "causalgan/causalgan.h"
#include "causalgan/core/waiting.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/engine/towers/towers.h"

namespace causalgan {
namespace {

constexpr std::int64_t kLongRun = 1'000'000;
constexpr std::int64_t kStepsToRecordAll = 12;  // enough for three steps of each variant

/// Plans batches of 11, 11 and 3 rows, which split unevenly over towers and leave some towers
/// without a row.
BatchPlan awkward_plan() {
  return {25, 11, 1};
}

double tensor_error(const at::Tensor& actual, const at::Tensor& expected) {
  const at::Tensor exact = expected.cpu().to(at::kDouble);
  const double error =
      actual.cpu().to(at::kDouble).sub(exact).norm().item<double>() / exact.norm().item<double>();
  return std::isnan(error) ? HUGE_VAL : error;
}

std::vector<at::Tensor> sums_on_host(Towers& towers, std::int64_t step, std::size_t phase) {
  const Sums& sums = towers.reduce(step, phase);
  std::vector<at::Tensor> all = sums.gradients;
  all.push_back(sums.scalars);
  for (at::Tensor& tensor : all) tensor = tensor.cpu().clone();
  return all;
}

double worst_tensor_error(const std::vector<at::Tensor>& actual,
                          const std::vector<at::Tensor>& expected) {
  double worst = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    // This also skips a group that the phase leaves at zero, whose relative error would be 0 / 0.
    if (actual[i].equal(expected[i])) continue;
    worst = std::max(worst, tensor_error(actual[i], expected[i]));
  }
  return worst;
}

void copy_state(const Objective& from, const Objective& to) {
  for (std::size_t g = 0; g < from.groups.size(); ++g) {
    to.groups[g].weights.copy_(from.groups[g].weights);
  }
  if (from.adaptive_state.defined()) to.adaptive_state.copy_(from.adaptive_state);
  finish_default_stream(to.groups.front().weights.device());
}

}  // namespace

double sums_error(Objective& actual, const Placement& actual_placement, Objective& expected,
                  const Placement& expected_placement, bool is_private) {
  // The private plan adds so little noise that the noise cannot hide an error in the clipping.
  const BatchPlan plan = is_private
                             ? BatchPlan(25, 11, 1, {0.1, 1e-3, SecureKey::from_seed(1, "doctor")})
                             : awkward_plan();
  // The two objectives run one after the other, because precision and thread count are settings of
  // the whole process.
  const auto sums_of = [&](Objective& objective, const Placement& placement) {
    Towers towers(objective, plan, placement);
    std::vector<at::Tensor> all;
    for (const std::int64_t step : {3, 4}) {  // these steps cover a short batch and each variant
      for (std::size_t phase = 0; phase < objective.phases.size(); ++phase) {
        std::ranges::move(sums_on_host(towers, step, phase), std::back_inserter(all));
      }
    }
    return all;
  };
  const std::vector<at::Tensor> reference = sums_of(expected, expected_placement);
  return worst_tensor_error(sums_of(actual, actual_placement), reference);
}

double training_error(const Specimen& specimen, const Placement& placement,
                      const Placement& twin_placement) {
  const std::unique_ptr<Objective> trained = specimen.make(placement.devices.front());
  const std::unique_ptr<Objective> twin = specimen.make(twin_placement.devices.front());
  Towers towers(*trained, awkward_plan(), placement);
  Towers twin_towers(*twin, awkward_plan(), twin_placement);
  double worst = 0;
  // Each step's sums are compared from equal weights. Comparing only the final weights would fail,
  // because a GAN amplifies rounding errors.
  for (std::int64_t step = 1; step <= (placement.make_recorder ? 16 : 4); ++step) {
    copy_state(*trained, *twin);
    for (std::size_t phase = 0; phase < trained->phases.size(); ++phase) {
      if (!trained->runs(step, phase)) continue;
      const std::vector<at::Tensor> expected = sums_on_host(twin_towers, step, phase);
      worst = std::max(worst, worst_tensor_error(sums_on_host(towers, step, phase), expected));
    }
    towers.run_step(step, kLongRun);
    towers.settle();
  }
  towers.require_sound();
  if (placement.ranks.any(placement.make_recorder && towers.replays() == 0)) {
    throw RunError("no step could be captured");
  }
  return worst;
}

double optimiser_error(c10::Device device) {
  ParameterLayout layout;
  layout.add("kernel", {6, 8, 3, 3}, 0, 0);
  layout.add("bias", {6}, 0, 0);
  layout.add("matrix", {12, 12}, 0, 0);
  const auto weights_on = [&](c10::Device where) {
    const Stream stream(where);
    const auto guard = stream.enter();
    ParameterGroup group("trial", layout, {.beta1 = 0, .beta2 = 0.99, .soap = true}, Random(1),
                         where);
    const at::Tensor gradient = group.weights.clone();
    std::vector<float> values(layout.size());
    Random random(2);
    for (std::int64_t step = 1; step <= kStepsToRecordAll; ++step) {
      std::ranges::generate(values, [&] { return random.normal(); });
      gradient.copy_(to_tensor(values, {-1}, at::kCPU));
      group.step(gradient, 1);
      if (step == 2 && group.products) group.products->record(gpu::make_graph_recorder());
    }
    return group.weights.cpu();
  };
  return tensor_error(weights_on(device), weights_on(at::kCPU));
}

double reduction_error(const std::vector<c10::Device>& devices, const Ranks& ranks, bool nccl) {
  constexpr std::int64_t kSize = 1'000'003;
  const at::Tensor pattern = at::arange(kSize, at::kFloat).remainder(7).add(1);
  auto [place, total] = ranks.enumerate(static_cast<int>(devices.size()));

  std::vector<Summand> summands;
  for (const c10::Device device : devices) {
    summands.push_back({pattern.mul(++place).to(device), Stream(device)});
    finish_default_stream(device);
  }
  const std::unique_ptr<Reducer> reducer =
      nccl ? gpu::make_nccl_reducer(summands, ranks) : make_host_reducer(summands, ranks);
  reducer->start(kSize / 3);
  reducer->sum();
  double worst = 0;
  for (const auto& [buffer, stream] : summands) {
    const c10::Event done = stream.mark();
    wait_until([&] {
      reducer->check();
      return done.query();
    });
    worst = std::max(worst, tensor_error(buffer, pattern.mul(total * (total + 1) / 2)));
  }
  return worst;
}

double steps_per_second(Objective& objective, std::int64_t batch_size, const Placement& placement,
                        double seconds) {
  Towers towers(objective, BatchPlan(Specimens::kRows, batch_size, 1), placement);
  const std::int64_t warm_up = placement.on_cpu() ? 1 : kStepsToRecordAll;
  for (std::int64_t step = 1; step <= warm_up; ++step) towers.run_step(step, kLongRun);
  towers.settle();

  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  std::int64_t steps = 0;
  do {
    towers.run_step(warm_up + ++steps, kLongRun);
  } while (!placement.ranks.any(elapsed() >= seconds));
  towers.settle();
  return static_cast<double>(steps) / elapsed();
}

}  // namespace causalgan
