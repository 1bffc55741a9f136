#include "causalgan/image/gan/modulated/modulated_gan.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/log_sigmoid.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/autograd.h>

#include <numbers>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/gan/modulated/modulated_networks.h"
#include "causalgan/scm/query/query.h"
#include "support/gradients.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// Nobody has both a and b, while c is independent of them.
Labels exclusive_labels(int rows) {
  std::string csv = "a,b,c\n";
  for (int r = 0; r < rows; ++r)
    csv += fmt::format("{:d},{:d},{}\n", r % 3 == 0, r % 3 == 1, r / 3 % 2);
  return labels_from("digraph { a -> b; c }", csv);
}

TEST(ModulatedRates, SlowWithTheRootOfTheStepsAndThenFallToZero) {
  TinyImageData tiny(exclusive_labels(120));
  tiny.use(ImageModel::modulated, false);
  tiny.options.own<ModulatedOptions>().slowing_steps = 100;
  const ModulatedGan gan(tiny.data(), tiny.options, 1, at::kCPU);
  EXPECT_DOUBLE_EQ(gan.rate_factor(300, 2000), 1.0 / 2);
  EXPECT_DOUBLE_EQ(gan.rate_factor(800, 2000), 1.0 / 3);
  EXPECT_NEAR(gan.rate_factor(1500, 2000), 1.0 / 4 / 2, 1e-3);
  tiny.options.own<ModulatedOptions>().slowing_steps = 0;
  EXPECT_EQ(ModulatedGan(tiny.data(), tiny.options, 1, at::kCPU).rate_factor(800, 2000), 1);
}

class ModulatedGradient : public testing::TestWithParam<int> {};

TEST_P(ModulatedGradient, IsThatOfTheLossesInItsHeader) {
  using enum ModulatedGan::Group;
  constexpr int kRows = 24;
  const int step = GetParam();
  TinyImageData tiny(exclusive_labels(120));
  tiny.scm = fitted_scm(tiny.labels);
  tiny.use(ImageModel::modulated, false);
  tiny.options.own<ModulatedOptions>().blocks = 1;
  tiny.options.penalty_weight = 1.5;
  tiny.options.labeler_weight = 2;
  tiny.options.altered_share = 0.125;  // That is a quarter of the rows, at odd steps.
  tiny.options.own<ModulatedOptions>().guide_weight = 5;
  tiny.options.own<ModulatedOptions>().artefact_weight = 3;
  tiny.options.own<ModulatedOptions>().reading_margin = 1.5;
  tiny.options.own<ModulatedOptions>().label_warm_up = 0;
  ModulatedGan gan(tiny.data(), tiny.options, 1, at::kCPU);
  gan.adaptive_state[ModulatedGan::kProbability].fill_(0.6);
  gan.adaptive_state[ModulatedGan::kLogPenaltyFactor].fill_(std::numbers::ln2);
  std::vector<at::Tensor> weights;
  ReplicaState state{{}, gan.adaptive_state, {}};
  for (const ParameterGroup& group : gan.groups) {
    // Layers that start at zero would hide faults in all that comes before them.
    group.weights.add_(random_tensor(group.weights.sizes(), 7), 0.1);
    state.weights.push_back(group.weights);
    weights.push_back(group.weights.to(at::kDouble).requires_grad_());
  }
  const BatchPlan plan(120, kRows, 1);
  const std::vector<at::Tensor> actual = reduced_sums(gan, plan, step, 3);

  std::vector<std::int64_t> rows;
  plan.real_rows(step, rows);
  auto [real, generated] = gan.make_replica(state)->load(
      {{1, step, 0, 0, kRows, rows, 0}, {1, step, 0, 0, kRows, {}, 0}});
  for (at::Tensor& input : generated) input = input.to(at::kDouble);
  const at::Tensor& natural = generated[kNatural];
  const at::Tensor& guided = generated[ModulatedGan::kGuided];
  ASSERT_EQ(guided.sum().item<double>() > 1, step == 3);
  const auto discriminator = [&](const at::Tensor& seen, const at::Tensor& labels) {
    const at::Tensor output =
        gan.networks[kDiscriminator].infer(weights[1], seen, labels.to(at::kDouble));
    const at::Tensor logits = output.slice(1, 0, 1);
    const at::Tensor slope = torch::autograd::grad({logits.sum()}, {seen}, {}, true, true)[0];
    return std::tuple(logits, output.slice(1, 1), slope.square().sum({1, 2, 3}).unsqueeze(1));
  };
  const auto misread = [](const at::Tensor& readings, const at::Tensor& targets) {
    const at::Tensor signs = 2 * targets.select(1, 0) - 1;
    return -(at::log_sigmoid(signs * readings) * targets.select(1, 1)).sum(1, true);
  };
  const at::Tensor images = real_images(gan.data, real, {}).to(at::kDouble).requires_grad_();
  const auto [on_real, read_real, steep_real] = discriminator(
      augment(images, augmentation_settings(real[ModulatedGan::kRealDraws], gan.adaptive_state[0])
                          .to(at::kDouble)),
      real[ModulatedGan::kRealCondition]);
  const auto draw = [&](const at::Tensor& input) {
    return gan.networks[kGenerator].infer(weights[0], input);
  };
  const at::Tensor drawn = draw(generated[kGeneratorInput]);
  const auto example = [&](int i) {
    return draw(generated[ModulatedGan::kGuideInputs].select(1, i)).detach();
  };
  const at::Tensor residual = drawn - (example(0) + example(2) - example(1)).clamp(-1, 1);
  const auto sum_of_rows = [&](const at::Tensor& x) {
    return x.sum({1, 2, 3}).unsqueeze(1) / residual[0].numel();
  };
  at::Tensor off_guide =
      sum_of_rows(residual.square() + 3 * 2 * (residual - residual.mean(1, true)).square());
  for (const int dimension : {2, 3}) {
    const at::Tensor steps = residual.diff(1, dimension).abs();
    off_guide = off_guide + 3 * sum_of_rows(steps.square().where(steps < 1, 2 * steps - 1));
  }
  const at::Tensor pull = torch::autograd::grad({off_guide.sum()}, {drawn}, {}, true)[0] *
                          (0.5 * static_cast<double>(residual[0].numel()));
  off_guide = off_guide * (2 / sum_of_rows(pull.square()).sqrt()).clamp_max(1);
  const auto levels_in = [&](const at::Tensor& input) {
    return (input.slice(1, tiny.options.noise_size) > 0).to(at::kDouble);
  };
  const at::Tensor margins = 1.5 * guided *
                             (levels_in(generated[kGeneratorInput]) -
                              levels_in(generated[ModulatedGan::kGuideInputs].select(1, 0)));
  const auto [on_fake, read_fake, steep_fake] = discriminator(
      augment(drawn,
              augmentation_settings(generated[ModulatedGan::kGeneratedDraws], 0.6 * natural)),
      generated[ModulatedGan::kGeneratedCondition]);

  // The penalty has four steps' weight and the adaptive state's factor of 2, on a quarter of 32 x
  // 32 pixels.
  const at::Tensor extra =
      step == 4 ? 3 * (steep_real + steep_fake) : misread(read_real, real[kRealTargets]);
  const std::array losses = {
      -at::log_sigmoid(on_fake) * (1 - guided) + 5 * guided * off_guide +
          2 * (1 - natural) * misread(read_fake - margins, generated[kGeneratedTargets]),
      -at::log_sigmoid(on_real) - at::log_sigmoid(-on_fake) * natural / (step == 4 ? 1 : 0.75) +
          extra};
  for (std::size_t g = 0; g < losses.size(); ++g) {
    const at::Tensor expected =
        torch::autograd::grad({losses[g].mean()}, {weights[g]}, {}, true)[0];
    EXPECT_LT(relative_error(actual[g], expected), 1e-4) << gan.groups[g].name;
  }
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutPenalty, ModulatedGradient, testing::Values(3, 4));

TEST(ModulatedGan, TheAlteredRowsLabelLossWarmsUpWithTheImagesSeen) {
  constexpr int kRows = 24;
  TinyImageData tiny(exclusive_labels(120));
  tiny.scm = fitted_scm(tiny.labels);
  tiny.use(ImageModel::modulated, false);
  const auto gradient_with = [&](double warm_up, double weight) {
    tiny.options.own<ModulatedOptions>().label_warm_up = warm_up;
    tiny.options.labeler_weight = weight;
    ModulatedGan gan(tiny.data(), tiny.options, 1, at::kCPU);
    for (const ParameterGroup& group : gan.groups)
      group.weights.add_(random_tensor(group.weights.sizes(), 7), 0.1);
    return reduced_sums(gan, BatchPlan(120, kRows, 1), /*step=*/3, 2)[ModulatedGan::kGenerator];
  };
  const at::Tensor whole = gradient_with(0, 200);
  const at::Tensor quarter = gradient_with(0, 50);
  EXPECT_GT(relative_error(quarter, whole), 0.01);
  EXPECT_LT(relative_error(gradient_with(12 * kRows, 200), quarter), 1e-5);
  EXPECT_LT(relative_error(gradient_with(2 * kRows, 200), whole), 1e-5);
}

// The gradient of the output's bias is the sum of those of the pixels.
TEST(ModulatedGan, TheGuidePullsWildImagesBackWithABoundedForce) {
  TinyImageData tiny(exclusive_labels(120));
  tiny.scm = fitted_scm(tiny.labels);
  tiny.use(ImageModel::modulated, false);
  const auto bias_gradient = [&](double brightness, double guide_weight) {
    tiny.options.own<ModulatedOptions>().guide_weight = guide_weight;
    ModulatedGan gan(tiny.data(), tiny.options, 1, at::kCPU);
    const ParameterGroup& generator = gan.groups[ModulatedGan::kGenerator];
    const Parameter& bias = generator.layout.parameters().back();
    view_of(generator.weights, bias).fill_(brightness);
    return view_of(reduced_sums(gan, BatchPlan(120, 24, 1), /*step=*/3, 1)[0], bias)
        .sum()
        .item<double>();
  };
  for (const double brightness : {30.0, -3000.0}) {
    const double force = bias_gradient(brightness, 10) - bias_gradient(brightness, 0);
    EXPECT_GT(force * brightness, 0);
    EXPECT_GT(std::abs(force), 1);
    EXPECT_LE(std::abs(force), 2 * 10 * 2 * 0.25);  // A quarter of the rows are altered.
  }
}

TEST(ModulatedGan, EveryLayersWeightIsAlignedForGpus) {
  GanOptions options = gan_defaults(ImageModel::modulated, false);
  options.image_size = 32;
  options.channels = 3;
  const Network network = conditional_discriminator(options, /*label_features=*/9);
  const std::vector<float> values = network.layout().initial_values(Random(1));
  ASSERT_EQ(std::ssize(values), network.layout().size());
  std::int64_t in_gaps = 0;
  for (std::int64_t end = 0; const Parameter& parameter : network.layout().parameters()) {
    EXPECT_TRUE(parameter.shape.size() == 1 || parameter.offset % 8 == 0) << parameter.name;
    for (; end < parameter.offset; ++end, ++in_gaps) EXPECT_EQ(values[end], 0);
    end += parameter.size;
  }
  EXPECT_EQ(in_gaps, 14);  // They follow the biases of the 9 readings and of the logit.
}

// Floats take our own kernels, and doubles take LibTorch's.
TEST(ModulatedGan, OurKernelsAgreeWithLibTorchOnRectangles) {
  for (const auto& [width, height] : {std::pair(64, 32), {32, 64}, {37, 22}, {16, 51}}) {
    GanOptions options = gan_defaults(ImageModel::modulated, false);
    options.image_size = width;
    options.image_height = height;
    options.channels = 3;
    for (const bool draws : {true, false}) {
      const Network network =
          draws ? modulated_generator(options, 2) : conditional_discriminator(options, 2);
      const at::Tensor input = draws
                                   ? random_tensor({3, options.noise_size + 2}, 1)
                                   : random_tensor({3, height, width, 3}, 1).permute({0, 3, 1, 2});
      const auto results = [&](at::ScalarType type) {
        const at::Tensor weights = random_tensor({network.layout().size()}, 2).to(type) / 10;
        const at::Tensor sums = at::zeros(weights.sizes(), type);
        const Pass pass =
            network.forward(weights, input.to(type), random_tensor({3, 2}, 3).to(type));
        const at::Tensor by_input =
            network.backward(pass, random_tensor(pass.output.sizes(), 4).to(type), {sums, true});
        return std::array{pass.output, by_input, sums};
      };
      const auto ours = results(at::kFloat);
      const auto theirs = results(at::kDouble);
      if (draws) {
        EXPECT_THAT(ours[0].sizes().vec(), testing::ElementsAre(3, 3, height, width));
      }
      for (std::size_t i = 0; i < ours.size(); ++i)
        EXPECT_LT(relative_error(ours[i], theirs[i]), 2e-3) << width << 'x' << height << ' ' << i;
    }
  }
}

TEST(ModulatedGan, RestrainsATooSureDiscriminatorByAugmentationOnlyAfterManyPasses) {
  const auto ada_strengths_with = [](int rows) {
    TinyImageData tiny(nine_labels(rows));
    tiny.use(ImageModel::modulated, false);
    tiny.options.generator_rate = 0;  // The discriminator then soon knows what is real.
    ModulatedGan gan(tiny.data(), tiny.options, 1, at::kCPU);
    Towers towers(gan, BatchPlan(rows, 4, 1), {});
    towers.run_step(1, 1000);
    EXPECT_EQ(towers.scalars()[ModulatedGan::kPenaltyFactor], 1);
    for (int step = 2; step <= 200; ++step) towers.run_step(step, 1000);
    return std::pair(towers.scalars()[ModulatedGan::kAugmentation],
                     towers.scalars()[ModulatedGan::kPenaltyFactor]);
  };
  const auto [probability, factor] = ada_strengths_with(4);
  EXPECT_GT(probability, 0.01);
  EXPECT_EQ(factor, 1);
  const auto [early_probability, early_factor] = ada_strengths_with(100);  // That makes 8 passes.
  EXPECT_EQ(early_probability, 0);
  EXPECT_GT(early_factor, 1.05);
}

TEST(RareLabels, AlterARowTowardsThePairThatNeverOccurs) {
  const Labels labels = exclusive_labels(600);
  const RareLabels rare(labels.schema, labels.values);
  ASSERT_TRUE(rare.exist());
  const int a = find_node(labels.schema, "", "a");
  const int b = find_node(labels.schema, "", "b");
  Random random(1);
  int novel = 0;
  for (int i = 0; i < 200; ++i) {
    std::vector<float> row(3);
    row[a] = 1;
    const auto [novelties, before, after] = rare.alter(row, random);
    const float novelty = novelties[a];
    EXPECT_EQ(novelties[b], novelty);
    EXPECT_LT(novelties[find_node(labels.schema, "", "c")], 0.01);
    EXPECT_EQ(novelty > 0.9, row[a] == 1 && row[b] == 1);
    if (novelty <= 0.9) continue;
    ++novel;
    // The only way to see what b does is without a.
    ASSERT_EQ(before.size(), 3);
    EXPECT_THAT((std::array{before[a], before[b], after[a], after[b]}),
                testing::ElementsAre(0, 0, 0, 1));
  }
  EXPECT_NEAR(novel, 200 * (1 - std::pow(5.0 / 6, 6)), 25);  // One of six choices must set b to 1.

  std::string csv = "a,b\n";
  for (int r = 0; r < 400; ++r) csv += fmt::format("{},{}\n", r % 2, r / 2 % 2);
  const Labels independent = labels_from("digraph { a; b }", csv);
  EXPECT_FALSE(RareLabels(independent.schema, independent.values).exist());
}

}  // namespace
}  // namespace causalgan
