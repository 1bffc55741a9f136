#include <hwy/targets.h>

#include <numeric>

#include "causalgan/engine/nn/tensors.h"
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

  // Compare away from the start, where the baseline is not zero and splines are not straight.
  const BatchPlan plan(labels.rows(), batch, 3);
  Towers towers(fused, plan, {});
  for (int step = 1; step <= 20; ++step) towers.run_step(step, 100);
  for (const auto group : {kMechanisms, kCritic})
    autograd.groups[group].weights.copy_(fused.groups[group].weights);
  autograd.adaptive_state.copy_(fused.adaptive_state);

  const auto actual = reduced_sums(fused, plan, 21);
  const auto expected = reduced_sums(autograd, plan, 21);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_LT(relative_error(actual[i], expected[i]), 1e-5)
        << "sum " << i << ", batch " << batch << ", " << simd_target_name();
  }
}

TEST(ScmStep, FusedEqualsAutogradForBothLosses) {
  for (const Labels& labels : {nine_labels(900), mixed_labels(900)}) {
    for (const ScmLoss loss : {ScmLoss::hybrid, ScmLoss::wgan_gp}) {
      for (const int batch : {1, 17, 128, 300}) expect_equal_steps(labels, {.loss = loss}, batch);
    }
  }
}

TEST(ScmStep, FusedEqualsAutogradForEveryTrait) {
  const Labels labels = awkward_labels(300);
  ASSERT_EQ(
      std::ranges::count_if(labels.schema, [](const Variable& v) { return !v.traits.is_plain(); }),
      5);
  for (const int batch : {17, 300}) expect_equal_steps(labels, {}, batch);
}

TEST(ScmStep, BothSteerByTheMeanScoreOfTheLastFakes) {
  const Labels labels = nine_labels(50);
  for (const ScmStep step : {ScmStep::fused, ScmStep::autograd}) {
    ScmObjective objective(labels, {.step = step}, 3, at::kCPU);
    Towers towers(objective, BatchPlan(50, 50, 3), {.towers = 2});
    towers.run_step(1, 10);
    EXPECT_NE(objective.adaptive_state.item<float>(), 0);
    EXPECT_EQ(objective.adaptive_state.item<float>(), towers.scalars()[ScmObjective::kFakeScore]);
  }
}

TEST(ScmStep, FusedEqualsAutogradOnEveryInstructionSetAndOddWidths) {
  const Labels labels = mixed_labels(900);
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target | HWY_STATIC_TARGET);
    expect_equal_steps(
        labels,
        {.node_width = 7, .critic_width = 13, .penalty_weight = 3, .likelihood_weight = 0.5}, 45);
  }
  hwy::SetSupportedTargetsForTest(0);
}

/// The critic's score and its gradient by the input, in plain loops over doubles.
std::pair<double, std::vector<double>> plain_critic(const Mlp& mlp, const double* weights,
                                                    const std::vector<double>& x) {
  // Row 0 carries the values, and row 1 + f their derivatives by feature f.
  std::vector<std::vector<double>> rows(1 + x.size(), std::vector<double>(x.size()));
  rows[0] = x;
  for (std::size_t f = 0; f < x.size(); ++f) rows[1 + f][f] = 1;
  for (const Dense& dense : mlp) {
    std::vector<std::vector<double>> next(rows.size(), std::vector<double>(dense.outputs));
    for (int o = 0; o < dense.outputs; ++o) {
      if (const auto& bias = dense.bias) next[0][o] = weights[bias->offset + o];
      for (std::size_t r = 0; r < rows.size(); ++r) {
        for (int i = 0; i < dense.inputs; ++i)
          next[r][o] += weights[dense.weight.offset + o * dense.inputs + i] * rows[r][i];
      }
      const double slope = &dense == &mlp.back() || next[0][o] > 0 ? 1 : 0.2;
      for (auto& row : next) row[o] *= slope;
    }
    rows = next;
  }
  std::vector<double> gradient(x.size());
  for (std::size_t f = 0; f < x.size(); ++f) gradient[f] = rows[1 + f][0];
  return {rows[0][0], gradient};
}

TEST(ScmStep, ThePenaltysGradientMatchesFiniteDifferencesAndReachesEveryWeight) {
  constexpr int kRows = 6;
  const Labels labels = nine_labels(kRows);
  const BatchPlan plan(kRows, kRows, 3);
  std::vector<std::int64_t> rows;
  plan.real_rows(1, rows);
  const Slice slice{3, 1, 0, 0, kRows, rows, 0};

  for (const ScmStep step : {ScmStep::fused, ScmStep::autograd}) {
    ScmObjective with(labels, {.step = step, .critic_width = 5, .penalty_weight = 100}, 3,
                      at::kCPU);
    ScmObjective without(labels, {.step = step, .critic_width = 5, .penalty_weight = 0}, 3,
                         at::kCPU);
    const auto mechanisms = floats_of(with.groups[kMechanisms].weights);
    const Scm scm{with.model, {mechanisms.begin(), mechanisms.end()}};
    const std::vector<float> real = encode_rows(labels.schema, labels.gather(rows));
    const std::vector<float> fake = encode_rows(labels.schema, scm.generate(kRows, [&](auto r) {
      return slice.random(Purpose::paired_labels, r);
    }));

    // The mean over rows of `term`, given the critic at the point that is `share` real.
    const auto mean_of = [&](const at::Tensor& weights, const auto& share, const auto& term) {
      double sum = 0;
      for (int r = 0; r < kRows; ++r) {
        std::vector<double> x(9);
        for (int f = 0; f < 9; ++f)
          x[f] = fake[r * 9 + f] + share(r) * (1.0 * real[r * 9 + f] - fake[r * 9 + f]);
        sum += term(plain_critic(with.critic.mlp, weights.data_ptr<double>(), x));
      }
      return sum / kRows;
    };
    const auto penalty = [&](const at::Tensor& weights) {
      return 100 * mean_of(
                       weights,
                       [&](int r) { return slice.random(Purpose::interpolation, r).uniform(); },
                       [](const auto& at) {
                         return std::inner_product(at.second.begin(), at.second.end(),
                                                   at.second.begin(), 0.0);
                       });
    };
    const auto distance = [&](const at::Tensor& weights) {
      const auto score = [](const auto& at) { return at.first; };
      return mean_of(
                 weights, [](int) { return 0; }, score) -
             mean_of(weights, [](int) { return 1; }, score);
    };

    const at::Tensor& weights = with.groups[kCritic].weights;
    const at::Tensor of_distance = reduced_sums(without, plan, 1, 2)[kCritic];
    const at::Tensor of_penalty = reduced_sums(with, plan, 1, 2)[kCritic].sub(of_distance);
    EXPECT_LT(relative_error(of_distance, finite_differences(distance, weights)), 1e-5);
    EXPECT_LT(relative_error(of_penalty, finite_differences(penalty, weights)), 1e-5);
    for (const Dense& dense : with.critic.mlp) {
      EXPECT_GT(view_of(of_penalty, dense.weight).abs().min().item<float>(), 0)
          << dense.weight.name;
    }
  }
}

}  // namespace
}  // namespace causalgan
