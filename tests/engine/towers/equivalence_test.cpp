
#include "causalgan/image/editor/objective.h"
#include "causalgan/image/gan/causal_began.h"
#include "causalgan/image/gan/modulated/modulated_gan.h"
#include "support/gradients.h"
#include "support/property.h"
#include "support/stages.h"

namespace causalgan {
namespace {

enum class StageKind { fused, autograd, image, began, modulated, editor };

/// However a batch is cut, its gradient and its losses are those of one tower's single pass.
class TowerEquivalence : public testing::TestWithParam<StageKind> {
 protected:
  std::unique_ptr<Objective> objective_on(const TinyImageData& inputs) const {
    if (GetParam() == StageKind::image) {
      return std::make_unique<CausalGan>(inputs.data(), inputs.options, 5, at::kCPU);
    }
    if (GetParam() == StageKind::began) {
      GanOptions options = gan_defaults(ImageModel::began, /*paper=*/false);
      options.image_size = 16;
      options.channels = options.width = 3;
      auto began = std::make_unique<CausalBegan>(inputs.data(), options, 5, at::kCPU);
      began->adaptive_state.fill_(0.5);
      return began;
    }
    if (GetParam() == StageKind::modulated) {
      GanOptions options = gan_defaults(ImageModel::modulated, /*paper=*/false);
      options.image_size = 16;
      options.channels = options.width = 3;
      auto gan = std::make_unique<ModulatedGan>(inputs.data(), options, 5, at::kCPU);
      gan->adaptive_state.fill_(0.5);
      // The discriminator's last layer starts at zero, which would leave all else without gradient.
      for (const ParameterGroup& group : gan->groups)
        group.weights.add_(random_tensor(group.weights.sizes(), 1), 0.05);
      return gan;
    }
    if (GetParam() == StageKind::editor) {
      auto editor = std::make_unique<EditorObjective>(inputs.data(), inputs.options,
                                                      EditorOptions{.width = 2}, 5, at::kCPU);
      for (const ParameterGroup& group : editor->groups)
        group.weights.add_(random_tensor(group.weights.sizes(), 1), 0.05);
      return editor;
    }
    const auto step = GetParam() == StageKind::fused ? ScmStep::fused : ScmStep::autograd;
    return std::make_unique<ScmObjective>(inputs.labels, small_wgan(step), 5, at::kCPU);
  }

  static double worst_error(const std::vector<at::Tensor>& actual,
                            const std::vector<at::Tensor>& expected) {
    double worst = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const double error = relative_error(actual[i], expected[i]);
      worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
    }
    return worst;
  }

  /// The error of the sums of a cut batch, against `whole`, which has those of one pass.
  ///
  /// Rounding can put a value on the other side of a kink, in a leaky ReLU or between the pixels of
  /// the editor's warp. A slight move of the weights takes it away from there, and mends no fault.
  static double error_of_cut(Objective& objective, const BatchPlan& plan, int step, int towers,
                             int microbatches, std::vector<at::Tensor>& whole) {
    for (int moves = 0;; ++moves) {
      const double error =
          worst_error(reduced_sums(objective, plan, step, towers, microbatches), whole);
      if (error < kTolerance || moves == 2) return error;
      for (const ParameterGroup& group : objective.groups) group.weights.mul_(1.001);
      whole = reduced_sums(objective, plan, step);
    }
  }

  static constexpr double kTolerance = 1e-5;
};

TEST_P(TowerEquivalence, HoldsForEveryTowerMicrobatchAndBatchCount) {
  constexpr int kStep = 4;  // one with the image stage's penalty
  const TinyImageData inputs(nine_labels(700));
  const auto objective = objective_on(inputs);
  for (const int batch : {128, 100, 5, 1}) {
    const BatchPlan plan(700, batch, 5);
    auto whole = reduced_sums(*objective, plan, kStep);
    for (const int towers : {1, 2, 3, 8}) {
      for (const int microbatches : {1, 7, 250}) {
        EXPECT_LT(error_of_cut(*objective, plan, kStep, towers, microbatches, whole), kTolerance)
            << "batch " << batch << ", " << towers << " towers, " << microbatches
            << " microbatches";
      }
    }
  }
}

// The original drew 16 interpolation weights for these 128 rows, and crashed.
TEST_P(TowerEquivalence, NineLabelsTrainOnEightTowersOfSixteenRows) {
  const TinyImageData inputs(nine_labels(300));
  const auto one = objective_on(inputs);
  const auto eight = objective_on(inputs);
  Towers single(*one, BatchPlan(300, 8 * 16, 5), {});
  Towers several(*eight, BatchPlan(300, 8 * 16, 5), {.towers = 8});
  for (int step = 1; step <= 4; ++step) {  // through a short batch, into the next epoch
    single.run_step(step, 100);
    several.run_step(step, 100);
    EXPECT_THAT(several.scalars(), testing::Pointwise(testing::FloatNear(1e-4F), single.scalars()));
  }
}

TEST_P(TowerEquivalence, HoldsForArbitrarySizesAndEveryKindOfNode) {
  const TinyImageData inputs(GetParam() >= StageKind::image ? mixed_labels(150) : nine_labels(150));
  const auto objective = objective_on(inputs);
  expect_property(25, [&] {
    const int rows = up_to(150);
    const BatchPlan plan(rows, up_to(GetParam() >= StageKind::image ? 40 : 300), 5);
    const int step = up_to(20);
    const int towers = up_to(12);
    const int microbatches = up_to(12);
    auto whole = reduced_sums(*objective, plan, step);
    RC_ASSERT(error_of_cut(*objective, plan, step, towers, microbatches, whole) < kTolerance);
  });
}

TEST_P(TowerEquivalence, ALastBatchOfFiveLeavesFiveOfTenTowersEmptyWithoutHarm) {
  const TinyImageData inputs(nine_labels(10'005));
  const auto objective = objective_on(inputs);
  const BatchPlan plan(10'005, 100, 5);
  ASSERT_EQ(plan.steps_per_epoch(), 101);
  Towers towers(*objective, plan, {.towers = 10});
  towers.run_step(100, 200);  // leaves every tower's buffer full
  const Sums& sums = towers.reduce(101, 0);
  EXPECT_EQ(towers.real_rows(), 5);
  std::vector<at::Tensor> actual = sums.gradients;
  actual.push_back(sums.scalars);
  EXPECT_LT(worst_error(actual, reduced_sums(*objective, plan, 101)), 1e-5);
}

TEST_P(TowerEquivalence, FiveRowsTrainWithABatchOfSixtyFour) {
  const TinyImageData inputs(nine_labels(5));
  const auto objective = objective_on(inputs);
  const auto untouched = objective_on(inputs);
  Towers towers(*objective, BatchPlan(5, 64, 5), {.towers = 8});
  towers.run_step(1, 10);
  EXPECT_EQ(towers.real_rows(), 5);
  for (std::size_t g = 0; g < objective->groups.size(); ++g) {
    EXPECT_GT(relative_error(objective->groups[g].weights, untouched->groups[g].weights), 1e-4);
  }
}

// At this width, towers share the update, and with a thread each they also help one another.
TEST(Towers, ThatShareTheWorkTrainAsOneDoesAndRepeatBitForBit) {
  TinyImageData inputs(nine_labels(40));
  inputs.options.width = 32;
  const auto trained = [&](const Placement& placement, int steps) {
    CausalGan gan(inputs.data(), inputs.options, 5, at::kCPU);
    Towers towers(gan, BatchPlan(40, 4, 5), placement);
    for (int step = 1; step <= steps; ++step) towers.run_step(step, steps);
    std::vector<at::Tensor> state = {gan.groups[0].ema};
    for (const ParameterGroup& group : gan.groups)
      state.insert(state.end(), {group.weights, group.first_moment});
    return state;
  };
  const auto alone = trained({}, 1);
  const auto shared = trained({.towers = 3, .threads = 3}, 1);
  for (std::size_t i = 0; i < alone.size(); ++i)
    EXPECT_LT(relative_error(shared[i], alone[i]), 1e-4) << i;

  const auto unhelped = trained({.towers = 3}, 8);
  const auto helped = trained({.towers = 3, .threads = 3}, 8);
  for (std::size_t i = 0; i < helped.size(); ++i) EXPECT_TRUE(helped[i].equal(unhelped[i])) << i;
}

std::string stage_name(const testing::TestParamInfo<StageKind>& test) {
  return std::array{"Fused", "Autograd", "Image", "Began", "Modulated", "Editor"}.at(test.index);
}

INSTANTIATE_TEST_SUITE_P(Stages, TowerEquivalence,
                         testing::Values(StageKind::fused, StageKind::autograd, StageKind::image,
                                         StageKind::began, StageKind::modulated, StageKind::editor),
                         stage_name);

}  // namespace
}  // namespace causalgan
