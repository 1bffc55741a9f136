#include <hwy/targets.h>

#include "causalgan/scm/mechanisms/kernels.h"
#include "support/gradients.h"
#include "support/stages.h"

namespace causalgan {
namespace {

using enum ScmObjective::Group;

void expect_equal_steps(const Labels& labels, ScmOptions options, int batch) {
  options.step = ScmStep::fused;
  ScmObjective fused(labels, options, 3, at::kCPU);
  options.step = ScmStep::autograd;
  ScmObjective autograd(labels, options, 3, at::kCPU);

  // Compare away from the start, where the biases are not zero.
  const BatchPlan plan(labels.rows(), batch, 3);
  Towers towers(fused, plan, {});
  for (int step = 1; step <= 20; ++step) towers.run_step(step, 100);
  for (const auto group : {kMechanisms, kCritic})
    autograd.groups[group].weights.copy_(fused.groups[group].weights);

  const auto actual = reduced_sums(fused, plan, 21);
  const auto expected = reduced_sums(autograd, plan, 21);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_LT(relative_error(actual[i], expected[i]), 1e-5)
        << "sum " << i << ", batch " << batch << ", " << simd_target_name();
  }
}

TEST(ScmStep, FusedEqualsAutogradForAnyBatch) {
  const Labels labels = nine_labels(900);
  for (const int batch : {1, 17, 128, 300}) expect_equal_steps(labels, small_wgan(), batch);
}

TEST(ScmStep, FusedEqualsAutogradOnEveryInstructionSetAndOddWidths) {
  const Labels labels = nine_labels(900);
  ScmOptions options = small_wgan();
  options.node_width = 7;
  options.critic_width = 13;
  options.penalty_weight = 3;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target | HWY_STATIC_TARGET);
    expect_equal_steps(labels, options, 45);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace causalgan
