#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <torch/csrc/autograd/autograd.h>
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/checks/label_fit.h"
#include "support/gradients.h"
#include "support/stages.h"

namespace causalgan {
namespace {

at::Tensor plain_hidden_layers(const NamedWeights& w, const std::string& prefix, at::Tensor x) {
  for (int l = 0; l < 5; ++l) {
    x = w.linear(prefix + "layer" + std::to_string(l), x);
    x = x.maximum(0.2 * x);
  }
  return x;
}

TEST(PaperWganStep, BothImplementationsMatchThePapersFormulas) {
  const Labels labels = nine_labels(4000);
  for (const ScmStep step : {ScmStep::fused, ScmStep::autograd}) {
    for (const int batch : {1, 16, 150}) {
      ScmOptions options = paper_wgan_options();
      options.step = step;
      ScmObjective objective(labels, options, 3, at::kCPU);
      // With the biases at 0, a row of zeros would lie on every kink.
      for (const ParameterGroup& group : objective.groups)
        group.weights.add_(random_tensor(group.weights.sizes(), 1), 0.05);
      const BatchPlan plan(labels.rows(), batch, 3);
      const std::vector<at::Tensor> actual = reduced_sums(objective, plan, 1, 3, 2, /*phase=*/20);

      std::vector<std::int64_t> rows;
      plan.real_rows(21, rows);
      const Slice slice{3, 1, 20, 0, batch, rows, 0};
      const auto uniform = [&](Purpose purpose, int count) {
        std::vector<float> values;
        for (int r = 0; r < batch; ++r) {
          std::generate_n(
              std::back_inserter(values), count,
              [random = slice.random(purpose, r)]() mutable { return random.uniform(); });
        }
        return to_tensor(values, {batch, count}, at::kCPU).to(at::kDouble);
      };
      const NamedWeights nodes(objective.groups[0]), critic(objective.groups[1]);
      const auto generate = [&](Purpose purpose) {
        const std::vector<at::Tensor> noise = (2 * uniform(purpose, 90) - 1).split(10, 1);
        std::vector<at::Tensor> outputs;
        for (const Variable& node : labels.schema) {
          at::Tensor x = noise[outputs.size()];
          for (const int parent : node.parents) x = at::cat({x, outputs[parent]}, 1);
          outputs.push_back(
              nodes.linear(node.name + ".layer5", plain_hidden_layers(nodes, node.name + ".", x))
                  .sigmoid());
        }
        return at::cat(outputs, 1);
      };
      const auto score = [&](const at::Tensor& x) {
        return plain_hidden_layers(critic, "", x).mm(critic["layer5.weight"].t());
      };
      const at::Tensor real = to_tensor(labels.gather(rows), {batch, 9}, at::kCPU).to(at::kDouble);
      const at::Tensor fake = generate(Purpose::paired_labels);
      const at::Tensor alpha = uniform(Purpose::interpolation, 1);
      const at::Tensor between = alpha * real + (1 - alpha) * fake;
      const at::Tensor slope =
          torch::autograd::grad({score(between).sum()}, {between}, {}, true, true)[0];
      const at::Tensor penalty = (slope.square().sum(1).sqrt() - 1).square().mean();
      const at::Tensor distance = (score(fake) - score(real)).mean();

      SCOPED_TRACE(batch);
      EXPECT_LT(relative_error(actual[0],
                               nodes.gradient(-score(generate(Purpose::generated_labels)).mean())),
                1e-5);
      EXPECT_LT(relative_error(actual[1], critic.gradient(distance + 0.1 * penalty)), 1e-5);
      EXPECT_NEAR(actual[2][0].item<double>(), distance.item<double>(), 1e-6);
      EXPECT_NEAR(actual[2][1].item<double>(), penalty.item<double>(), 1e-6);
    }
  }
}

TEST(PaperWganStep, UpdatesTheCriticTwentyOneTimesOnFreshRows) {
  const Labels labels = nine_labels(100);
  ScmObjective objective(labels, paper_wgan_options(), 3, at::kCPU);
  Towers towers(objective, BatchPlan(100, 16, 3), {.towers = 8});
  for (int step = 1; step <= 2; ++step) {
    towers.run_step(step, 2);
    EXPECT_EQ(towers.real_rows(), 300);  // three epochs of seven batches
  }
  EXPECT_EQ(objective.groups[0].updates, 2);
  EXPECT_EQ(objective.groups[1].updates, 42);
}

TEST(PaperWgan, LearnsAnEdgeWithNearlyDiscreteOutputsAndObeysInterventions) {
  std::string csv = "a,b\n";
  for (int r = 0; r < 100; ++r) csv += r < 30 ? "1,1\n" : "0,0\n";
  const Labels labels = labels_from("digraph { a -> b }", csv);
  ScmOptions options = paper_wgan_options();
  options.critic_updates = 5;
  options.rate = 3e-4;
  options.critic_rate = 1e-3;
  const Scm scm = trained_scm(labels, 2500, options);
  const LabelFit fit = LabelComparison(labels).measure(scm, 20'000, 0);
  EXPECT_THAT(fit.tvd, testing::Optional(testing::Lt(0.1)));
  EXPECT_THAT(fit.near_discrete, testing::Optional(testing::Gt(0.85)));

  const auto means = [&](std::array<std::optional<float>, 2> set) {
    return values_of(to_tensor(scm.generate(
                                   2000, [](std::int64_t r) { return Random(r); }, set),
                               {2000, 2}, at::kCPU)
                         .mean(0));
  };
  EXPECT_THAT(means({1.0F, std::nullopt}), testing::ElementsAre(1, testing::Gt(0.9)));
  EXPECT_THAT(means({std::nullopt, 1.0F}), testing::ElementsAre(means({})[0], 1));
}

}  // namespace
}  // namespace causalgan
