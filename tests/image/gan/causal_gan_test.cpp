#include "causalgan/image/gan/causal_gan.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/huber_loss.h>
#include <ATen/ops/log_sigmoid.h>
#include <torch/csrc/autograd/autograd.h>

#include "causalgan/image/gan/networks.h"
#include "support/gradients.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// The label loss from LibTorch's own loss functions, a node at a time.
at::Tensor reference_label_loss(const Schema& schema, const at::Tensor& outputs,
                                const at::Tensor& targets) {
  const std::vector<int> offsets = feature_offsets(schema);
  at::Tensor total = outputs.new_zeros({});
  for (std::size_t n = 0; n < schema.size(); ++n) {
    const at::Tensor output = outputs.slice(1, offsets[n], offsets[n + 1]);
    const at::Tensor goal = targets.select(1, 0).slice(1, offsets[n], offsets[n + 1]);
    const auto none = at::Reduction::None;
    const at::Tensor losses = schema[n].kind == NodeKind::binary
                                  ? at::binary_cross_entropy_with_logits(output, goal, {}, {}, none)
                              : schema[n].is_discrete()
                                  ? at::cross_entropy_loss(output, goal.argmax(1), {}, none)
                                  : at::huber_loss(output, goal, none);
    total = total + (losses.flatten() * targets.select(1, 1).select(1, offsets[n])).mean();
  }
  return total;
}

TEST(CausalGan, EachNetworksGradientIsThatOfItsLossInThePaper) {
  constexpr int kStep = 4;  // one with the penalty
  TinyImageData tiny(mixed_labels(42));
  tiny.options.anti_labeler_decay = 6;
  tiny.options.penalty_weight = 50;
  CausalGan gan(tiny.data(), tiny.options, 1, at::kCPU);
  const BatchPlan plan(42, 12, 1);  // that step has 6 real rows and 12 generated ones
  const std::vector<at::Tensor> actual = reduced_sums(gan, plan, kStep);

  std::vector<std::int64_t> rows;
  plan.real_rows(kStep, rows);
  const TermInputs real =
      load_real_inputs(gan.data, gan.label_loss, {1, kStep, 0, 0, 6, rows, 0}, false);
  const at::Tensor images = real_images(gan.data, real, {});
  const TermInputs generated =
      load_generated_inputs(gan.data, gan.label_loss, tiny.options, {1, kStep, 0, 0, 12, {}, 0});
  std::vector<at::Tensor> weights;
  weights.reserve(gan.groups.size());
  for (const ParameterGroup& group : gan.groups)
    weights.push_back(group.weights.clone().requires_grad_());
  const auto run = [&](CausalGan::Group g, const at::Tensor& x) {
    return gan.networks[g].infer(weights[g], x);
  };
  const auto misread = [&](CausalGan::Group g, const at::Tensor& seen, const at::Tensor& targets) {
    return reference_label_loss(tiny.labels.schema, run(g, seen), targets);
  };
  const at::Tensor fake = run(CausalGan::kGenerator, generated[kGeneratorInput]);
  const at::Tensor fooled = -at::log_sigmoid(run(CausalGan::kDiscriminator, fake)).mean();
  const at::Tensor shown = misread(CausalGan::kLabeler, fake, generated[kGeneratedTargets]);
  const at::Tensor anti = misread(CausalGan::kAntiLabeler, fake, generated[kGeneratedTargets]);
  const at::Tensor scored =
      -at::log_sigmoid(run(CausalGan::kDiscriminator, images)).mean() -
      (at::log_sigmoid(-run(CausalGan::kDiscriminator, fake)) * generated[kNatural]).mean() / 0.75;
  ASSERT_THAT(generated[kNatural].sum().item<int>(),
              testing::AllOf(testing::Gt(0), testing::Lt(12)));
  const at::Tensor slope = torch::autograd::grad({run(CausalGan::kDiscriminator, fake).sum()},
                                                 {fake}, {}, true, true)[0];
  const std::array losses = {
      fooled + 2 * shown - std::exp(-0.5) * anti,
      scored + 50 * slope.square().sum() / 12,  // 4 steps' weight, on a quarter of 32 x 32 pixels

      misread(CausalGan::kLabeler, images, real[kRealTargets]), anti};

  for (std::size_t g = 0; g < losses.size(); ++g) {
    const at::Tensor expected = torch::autograd::grad({losses[g]}, {weights[g]}, {}, true)[0];
    EXPECT_LT(relative_error(actual[g], expected), 1e-5) << gan.groups[g].name;
  }
  const std::array logged = {fooled, scored, losses[2], shown, anti};
  for (int i = 0; i < 5; ++i)
    EXPECT_LT(relative_error(actual.back()[i], logged[i]), 1e-5) << gan.scalar_names[i];
}

TEST(CausalGan, BuildsEverySizeFrom16To256) {
  for (int size = kSmallestImage; size <= 256; ++size) {
    const GanOptions options{
        .image_size = size, .channels = size % 3 == 0 ? 1 : 3, .width = 1, .noise_size = 2};
    const Network generator = make_generator(options, 1);
    const Network encoder = make_encoder(options, 1, 4);
    const at::Tensor image =
        generator.infer(random_tensor({generator.layout().size()}, 1), random_tensor({1, 3}, 2));
    ASSERT_THAT(image.sizes().vec(), testing::ElementsAre(1, options.channels, size, size));
    ASSERT_EQ(encoder.infer(random_tensor({encoder.layout().size()}, 3), image).numel(), 4);
  }
}

TEST(CausalGan, TrainsGreyImagesOfAnOddSizeWithoutAnAntiLabeler) {
  TinyImageData tiny(nine_labels(10), 23, 1);
  tiny.options.anti_labeler_weight = 0;
  CausalGan gan(tiny.data(), tiny.options, 1, at::kCPU);
  ASSERT_EQ(gan.groups.size(), 3);
  Towers towers(gan, BatchPlan(10, 10, 1), {.towers = 3});
  towers.run_step(1, 40);
  const float before = towers.scalars()[CausalGan::kLabelerLoss];
  for (int step = 2; step <= 40; ++step) towers.run_step(step, 40);
  EXPECT_LT(towers.scalars()[CausalGan::kLabelerLoss], 0.95 * before);
}

TEST(GanInputs, HoldEachRowsOwnPixelsAndMirrorAboutHalfOnRequest) {
  const TinyImageData tiny(nine_labels(200));
  std::vector<std::int64_t> rows;
  BatchPlan(200, 200, 1).real_rows(1, rows);
  const LabelLoss loss(tiny.labels.schema, tiny.labels.values);
  const Slice slice = {1, 1, 0, 0, 200, rows, 0};
  const TermInputs copied = load_real_inputs(tiny.data(), loss, slice, /*resident=*/false);
  const at::Tensor plain = real_images(tiny.data(false), copied, {});
  const at::Tensor flipped = real_images(tiny.data(true), copied, {});
  EXPECT_TRUE(
      flipped.equal(real_images(tiny.data(true), load_real_inputs(tiny.data(), loss, slice, true),
                                all_images(*tiny.images))));
  int mirrored = 0;
  for (int r = 0; r < 200; ++r) {
    const at::Tensor image = plain[r];
    ASSERT_NEAR(image[2][1][3].item<float>(),
                tiny.images->row(rows[r])[(16 + 3) * 3 + 2] / 127.5 - 1, 1e-6);
    ASSERT_EQ(copied[kRealTargets][r][0][1].item<float>(), tiny.labels.row(rows[r])[1]);
    const bool is_mirrored = flipped[r].equal(image.flip(2));
    ASSERT_TRUE(is_mirrored || flipped[r].equal(image));
    mirrored += is_mirrored ? 1 : 0;
  }
  EXPECT_NEAR(mirrored, 100, 25);
}

TEST(GanInputs, AQuarterOfGeneratedRowsDifferFromTheScmsInAtMostOneLabel) {
  TinyImageData tiny(nine_labels(5));
  const LabelLoss loss(tiny.labels.schema, tiny.labels.values);
  const Slice slice = {1, 1, 0, 0, 4000, {}, 0};
  const TermInputs altered = load_generated_inputs(tiny.data(), loss, tiny.options, slice);
  tiny.options.altered_share = 0;
  const TermInputs natural = load_generated_inputs(tiny.data(), loss, tiny.options, slice);
  const at::Tensor changes = (altered[kGeneratorInput] != natural[kGeneratorInput]).sum(1, true);
  EXPECT_TRUE((changes <= 1 - altered[kNatural]).all().item<bool>());
  EXPECT_NEAR(altered[kNatural].mean().item<double>(), 0.75, 0.03);
  EXPECT_NEAR(changes.sum().item<int>(), 500, 80);  // half of the redraws give the same value
}

TEST(LabelLoss, BalancesLevelsAndBoundsOneThatNeverOccurs) {
  const Labels labels = labels_from(R"(digraph { x [levels="a,b,c"] })", "x\na\na\na\nb\n");
  const at::Tensor weights =
      LabelLoss(labels.schema, labels.values).targets(std::array{0.F, 1.F, 2.F}).select(1, 1);
  EXPECT_NEAR(weights[1][0].item<float>() / weights[0][0].item<float>(), 3, 0.1);
  EXPECT_NEAR(weights[2][0].item<float>(), 51, 1e-3);
}

}  // namespace
}  // namespace causalgan
