#include "causalgan/engine/nn/parameter_group.h"

#include <gtest/gtest.h>

#include "support/gradients.h"

namespace causalgan {
namespace {

ParameterGroup small_group(double ema_decay, std::int64_t size = 37) {
  ParameterLayout layout;
  layout.add("w", {size}, 0, 1);
  return ParameterGroup("group", layout, {0.01, 0.5, 0.99, 1e-5, ema_decay}, Random(1), at::kCPU);
}

TEST(Adam, MovesByTheRateUnderAConstantGradient) {
  ParameterGroup group = small_group(0);
  const at::Tensor gradient = random_tensor({37}, 2).sign().mul(3);
  const at::Tensor start = group.weights.clone();
  for (int i = 0; i < 4; ++i) group.step(gradient, 0.5);
  EXPECT_LT(relative_error(start.sub(group.weights), gradient.sign().mul(4 * 0.5 * 0.01)), 1e-4);
  EXPECT_TRUE(group.sampling_weights().is_same(group.weights));
}

TEST(Adam, TheCpuLoopMatchesLibTorch) {
  constexpr std::int64_t kSize = 70'001;
  ParameterGroup ours = small_group(0.8, kSize);
  ParameterGroup theirs = small_group(0.8, kSize);
  ASSERT_GT(ours.pieces.size(), 1);
  for (int step = 0; step < 60; ++step) {
    ours.step(random_tensor({kSize}, step), 1);
    theirs.step_in_kernels(random_tensor({kSize}, step), 1);
  }
  EXPECT_LT(relative_error(ours.weights, theirs.weights), 1e-6);
  EXPECT_LT(relative_error(ours.ema, theirs.ema), 1e-6);
}

TEST(Adam, MovesEachParameterAtItsOwnRate) {
  ParameterLayout layout;
  layout.add("usual", {3}, 0, 0);
  layout.add("slow", {2}, 0, 0);
  layout.set_rate("slow", 0.25);
  for (const auto step : {&ParameterGroup::step, &ParameterGroup::step_in_kernels}) {
    ParameterGroup group("group", layout, {.rate = 0.1}, Random(1), at::kCPU);
    (group.*step)(group.weights.new_ones({5}), 1);  // Adam's first step is as long as its rate.
    for (int i = 0; i < 5; ++i)
      EXPECT_NEAR(group.weights[i].item<double>(), i < 3 ? -0.1 : -0.025, 1e-6);
  }
}

TEST(Adam, TheAverageLagsASteadyDriftByItsMemory) {
  // Behind a drift of d a step, an average with decay a settles at a lag of d * a / (1 - a).
  ParameterGroup group = small_group(0.8);
  const at::Tensor gradient = group.weights.new_ones({37});
  for (int i = 0; i < 100; ++i) group.step(gradient, 1);
  EXPECT_LT(relative_error(group.sampling_weights().sub(group.weights), gradient.mul(0.04)), 1e-3);
}

}  // namespace
}  // namespace causalgan
