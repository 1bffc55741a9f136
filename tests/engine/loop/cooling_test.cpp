#include "causalgan/engine/loop/loop.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/engine/towers/objective.h"
#include "support/files.h"

namespace causalgan {
namespace {

constexpr std::int64_t kSteps = 1'000'000;

/// One weight with a constant gradient, so that each step moves it by the step's rate. The rate is
/// 1 until the last step.
class Slope final : public Objective {
 public:
  Slope() {
    ParameterLayout layout;
    layout.add("w", {1}, 0, 0);
    groups.emplace_back("only", layout, AdamOptions{1}, Random(0), at::kCPU);
    phases = {Phase{{0}, true, false}};
    scalar_names = {"loss"};
  }

  double rate_factor(std::int64_t step, std::int64_t steps) const override {
    return step < steps ? 1 : 0;
  }

  std::unique_ptr<Replica> make_replica(const ReplicaState& /*state*/) const override {
    class Pull final : public Replica {
      void add_real_term(const Slice& /*slice*/, const TermInputs& /*inputs*/,
                         Sums& sums) override {
        sums.gradients[0].fill_(-1);
      }
      void add_generated_term(const Slice& /*slice*/, const TermInputs& /*inputs*/,
                              Sums& /*sums*/) override {}
    };
    return std::make_unique<Pull>();
  }

  double weight() const { return floats_of(groups[0].weights)[0]; }
};

class Cooling : public testing::Test {
 protected:
  /// Stops after step 80, by the deadline or by request. Returns the weight at each publication.
  std::vector<double> train(bool by_deadline) {
    Slope slope;
    std::vector<double> published;
    std::int64_t step = 0;
    const auto on_step = [&](const Progress& progress) {
      step = progress.position.step;
      if (by_deadline && step == 79) stage.deadline = Clock::now();
    };
    train_stage(slope, stage,
                {on_step, [&] { return !by_deadline && step >= 79; },
                 [&](const Position& /*position*/) { published.push_back(slope.weight()); }});
    return published;
  }

  Scratch scratch;
  Stage stage{.name = "image",
              .steps = kSteps,
              .log_every = kSteps,
              .checkpoint_every = kSteps,
              .plan = BatchPlan(1, 1, 0),
              .placement = {},
              .checkpoints = Checkpoints(scratch / "checkpoints", "image"),
              .metrics = scratch / "metrics.jsonl",
              .cools = true};
};

TEST_F(Cooling, ReachesTheOutputsAndNotTheCheckpoint) {
  // Ten more steps have rates of 1, 0.9, ..., 0.1.
  EXPECT_THAT(train(/*by_deadline=*/true),
              testing::Pointwise(testing::DoubleNear(0.01), {80.0, 85.5}));
  Slope resumed;
  EXPECT_EQ(stage.checkpoints.restore(resumed).step, 80);
  EXPECT_NEAR(resumed.weight(), 80, 0.01);
}

TEST_F(Cooling, NeverDelaysARequestToStop) {
  EXPECT_THAT(train(/*by_deadline=*/false), testing::ElementsAre(testing::DoubleNear(80, 0.01)));
}

}  // namespace
}  // namespace causalgan
