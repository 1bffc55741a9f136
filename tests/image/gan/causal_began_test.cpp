#include "causalgan/image/gan/causal_began.h"
#include <ATen/TensorOperators.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/gan/models.h"
#include "support/paper_networks.h"
#include "support/stages.h"

namespace causalgan {
namespace {

using testing::ElementsAre;
using testing::FloatNear;

void set_margins(const Objective& began, float c1, float c2, float c3) {
  began.adaptive_state.copy_(to_tensor(std::array{c1, c2, c3}, {3}, at::kCPU));
}

TEST(CausalBegan, ThePapersNetworksLossesAndGradientsMatchPlainAutograd) {
  TinyImageData tiny(nine_labels(8), 32);
  tiny.use(ImageModel::began, /*paper=*/true);
  const BatchPlan plan(8, 5, 1);  // step 2 has 3 real rows and 5 generated ones
  for (const auto kind :
       {LabelLossKind::squared, LabelLossKind::absolute, LabelLossKind::cross_entropy}) {
    tiny.options.label_loss = kind;
    tiny.options.has_third_margin = kind != LabelLossKind::absolute;
    CausalBegan began(tiny.data(), tiny.options, 1, at::kCPU);
    set_margins(began, 0.3, 0.6, 0.8);
    const std::vector<at::Tensor> actual = reduced_sums(began, plan, 2, /*towers=*/2);

    const ImageInputs inputs(began, plan, 2);
    const NamedWeights g(began.groups[0]), d(began.groups[1]), labeler(began.groups[2]);
    const auto error = [&](const at::Tensor& x) {
      return (plain_began_decoder(d, "decoder.", plain_began_encoder(d, "encoder.", x)) - x)
          .abs()
          .mean();
    };
    const auto misread = [&](const at::Tensor& x, const at::Tensor& labels) {
      const at::Tensor logits = plain_began_encoder(labeler, "", x);
      if (kind == LabelLossKind::cross_entropy)
        return at::binary_cross_entropy_with_logits(logits, labels);
      return (logits.sigmoid() - labels).abs().pow(kind == LabelLossKind::squared ? 2 : 1).mean();
    };
    EXPECT_TRUE(inputs.generator_input.slice(1, 5).equal(inputs.generated_labels));
    const at::Tensor fake = plain_began_decoder(g, "", inputs.generator_input);
    const std::array losses = {error(fake), error(inputs.real_pixels),
                               misread(inputs.real_pixels, inputs.real_labels),
                               misread(fake, inputs.generated_labels)};
    const double c3 = tiny.options.has_third_margin ? 0.8 : 1;
    EXPECT_LT(relative_error(actual[0], g.gradient(losses[0] + c3 * losses[3])), 1e-4);
    EXPECT_LT(relative_error(actual[1], d.gradient(losses[1] - 0.3 * losses[0])), 1e-4);
    EXPECT_LT(relative_error(actual[2], labeler.gradient(losses[2] - 0.6 * losses[3])), 1e-4);
    for (int i = 0; i < 4; ++i) EXPECT_LT(relative_error(actual.back()[i], losses[i]), 1e-5) << i;
  }
}

TEST(CausalBegan, TheDefaultPresetsAdditionsMatchPlainAutograd) {
  TinyImageData tiny(nine_labels(8), 32);
  tiny.use(ImageModel::began, /*paper=*/true);
  tiny.options.decoder_reads_labels = true;
  tiny.options.labeler_noise = 0.5;
  tiny.options.labeler_weight = 0.7;
  tiny.options.variety_weight = 0.4;
  tiny.options.altered_share = 0.4;
  const BatchPlan plan(8, 8, 1);
  const Slice slice{1, 1, 0, 0, 8, {}, 0};
  const CausalBegan probe(tiny.data(), tiny.options, 1, at::kCPU);
  const ImageInputs inputs(probe, plan, 1);
  const std::array<std::int64_t, 8> any_rows{};
  const Inputs loaded = probe.make_replica({})->load({{1, 1, 0, 0, 8, any_rows, 0}, slice});
  const auto noise_of = [](const TermInputs& term) {
    const at::Tensor bytes = term.back().to(at::kDouble).permute({0, 3, 1, 2});
    return (bytes - 127.5) * 0.5 / std::sqrt(256 * 256 / 12.0);
  };
  EXPECT_NEAR(noise_of(loaded.real).std().item<double>(), 0.5, 0.01);
  EXPECT_TRUE(loaded.generated[kTwinInput].slice(1, 5).equal(
      loaded.generated[kGeneratorInput].slice(1, 5)));

  const NamedWeights g(probe.groups[0]), d(probe.groups[1]), labeler(probe.groups[2]);
  const auto error = [&](const at::Tensor& x, const at::Tensor& labels) {
    const at::Tensor code =
        at::cat({plain_began_encoder(d, "encoder.", x), 3 * (2 * labels - 1)}, 1);
    return (plain_began_decoder(d, "decoder.", code) - x).abs().mean({1, 2, 3});
  };
  const auto misread = [&](const at::Tensor& x, const at::Tensor& labels) {
    return (plain_began_encoder(labeler, "", x).sigmoid() - labels).square().mean(1);
  };
  const at::Tensor fake = plain_began_decoder(g, "", inputs.generator_input);
  const at::Tensor twin =
      plain_began_decoder(g, "", loaded.generated[kTwinInput].to(at::kDouble)).detach();
  const at::Tensor variety = (fake - twin).abs().mean({1, 2, 3});
  tiny.options.variety_limit = variety.mean().item<double>();  // so that some rows are above it
  CausalBegan began(tiny.data(), tiny.options, 1, at::kCPU);
  set_margins(began, 0.3, 0.6, 0.8);
  const std::vector<at::Tensor> actual = reduced_sums(began, plan, 1, /*towers=*/3);

  const at::Tensor fake_error = error(fake, inputs.generated_labels);
  const at::Tensor shown = misread(fake + noise_of(loaded.generated), inputs.generated_labels);
  const at::Tensor reward = 0.4 * variety.clamp_max(tiny.options.variety_limit);
  EXPECT_LT(relative_error(actual[0], g.gradient((fake_error + 0.8 * 0.7 * shown - reward).mean())),
            1e-4);

  // Only the generator learns from rows whose labels were altered.
  const at::Tensor natural = loaded.generated[kNatural].flatten().to(at::kDouble);
  ASSERT_THAT(natural.sum().item<double>(), testing::AllOf(testing::Gt(0), testing::Lt(8)));
  const at::Tensor real_error = error(inputs.real_pixels, inputs.real_labels);
  const at::Tensor read = misread(inputs.real_pixels + noise_of(loaded.real), inputs.real_labels);
  EXPECT_LT(
      relative_error(actual[1], d.gradient((real_error - 0.3 * fake_error * natural / 0.6).mean())),
      1e-4);
  EXPECT_LT(
      relative_error(actual[2], labeler.gradient((read - 0.6 * shown * natural / 0.6).mean())),
      1e-4);
  EXPECT_LT(relative_error(actual[3][CausalBegan::kVariety], variety.mean()), 1e-5);
}

TEST(CausalBegan, MarginsAndConvergenceMatchWorkedExamples) {
  TinyImageData tiny(nine_labels(4));
  tiny.use(ImageModel::began, /*paper=*/true);
  const CausalBegan began(tiny.data(), tiny.options, 1, at::kCPU);
  EXPECT_THAT(values_of(began.adaptive_state), ElementsAre(0, 0, 0));
  // Takes L(fake), L(real), S(real) and S(fake). Gives the measure and the margins.
  const auto adapt = [&](std::array<float, 9> losses) {
    const at::Tensor scalars = to_tensor(losses, {9}, at::kCPU);
    began.make_replica({{}, began.adaptive_state, {}})->adapt(0, scalars);
    EXPECT_TRUE(scalars.slice(0, 6).equal(began.adaptive_state));
    return values_of(scalars.slice(0, 5));
  };
  const auto near = [](auto... values) { return ElementsAre(FloatNear(values, 2e-7F)...); };

  // b1 = 0.3, b2 = 0.1, b3 = 0.15 - 0.1
  EXPECT_THAT(adapt({0.1, 0.8, 0.3, 0.05}), near(1.55F, 0.0003F, 0.000008F, 0.0005F));
  // b1 = -0.4, b2 = -0.2, b3 = 0: two margins stop at 0.
  EXPECT_THAT(adapt({0.5, 0.2, 0.2, 0.3}), near(1.0F, 0.0F, 0.0F, 0.0005F));
  // b1 = 0.4, b2 = 0.25, b3 = -0.05: one stops at 1.
  set_margins(began, 0.9999, 0.5, 0.5);
  EXPECT_THAT(adapt({0, 0.8, 0.5, 0}), near(2.0F, 1.0F, 0.50002F, 0.4995F));
}

TEST(CausalBegan, ItsMarginsAreEqualOnOneAndThreeTowers) {
  TinyImageData tiny(mixed_labels(40));
  tiny.use(ImageModel::began, /*paper=*/false);
  // So that all three leave 0 at once.
  tiny.options.image_margin = tiny.options.label_margin = {.ratio = 2, .rate = 0.01};
  tiny.options.third_margin = {.ratio = 4, .rate = 0.01};
  const auto margins = [&](int towers) {
    CausalBegan began(tiny.data(), tiny.options, 1, at::kCPU);
    Towers pool(began, BatchPlan(40, 11, 1), {.towers = towers});
    for (int step = 1; step <= 12; ++step) pool.run_step(step, 12);
    return values_of(began.adaptive_state);
  };
  const std::vector<float> expected = margins(1);
  EXPECT_THAT(expected, testing::Each(testing::AllOf(testing::Gt(0.01), testing::Lt(1))));
  EXPECT_THAT(margins(3), testing::Pointwise(FloatNear(1e-5F), expected));
}

TEST(CausalBegan, ThePapersRatesHalveEveryHundredThousandSteps) {
  TinyImageData tiny(nine_labels(4));
  tiny.use(ImageModel::began, /*paper=*/true);
  const CausalBegan began(tiny.data(), tiny.options, 1, at::kCPU);
  EXPECT_EQ(began.rate_factor(100'000, 250'000), 1);
  EXPECT_EQ(began.rate_factor(100'001, 250'000), 0.5);
  EXPECT_EQ(began.rate_factor(250'000, 250'000), 0.25);
}

TEST(ImageModels, EachTakesAStepOnGreyImagesOfOddSizesWithSlicesOfOneRow) {
  for (const int size : {16, 23, 37}) {
    TinyImageData tiny(nine_labels(2), size, 1);
    for (const auto& [model, paper] :
         {std::pair(ImageModel::began, false), std::pair(ImageModel::began, true),
          std::pair(ImageModel::dcgan, true)}) {
      tiny.use(model, paper);
      const auto objective = make_image_objective(tiny.data(), tiny.options, 1, at::kCPU);
      const at::Tensor before = objective->groups[0].weights.clone();
      Towers(*objective, BatchPlan(2, 2, 1), {.towers = 3}).run_step(1, 1);
      EXPECT_GT(relative_error(objective->groups[0].weights, before), 0) << size;
      for (const ParameterGroup& group : objective->groups)
        EXPECT_TRUE(group.weights.isfinite().all().item<bool>()) << size << ' ' << group.name;
    }
  }
}

}  // namespace
}  // namespace causalgan
