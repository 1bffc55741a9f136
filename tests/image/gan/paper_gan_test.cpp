#include "causalgan/image/gan/paper_gan.h"
#include <ATen/TensorOperators.h>
#include <ATen/ops/full_like.h>
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/gan/generator.h"
#include "support/paper_networks.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// As TensorFlow defines it, so that the labels have a gradient too.
at::Tensor cross_entropy_of(const at::Tensor& logits, const at::Tensor& labels) {
  return (logits.relu() - logits * labels + (-logits.abs()).exp().log1p()).mean();
}

void expect_the_originals_loss(int number, AdversarialLoss adversarial, LabelLossKind label_loss) {
  SCOPED_TRACE(number);
  constexpr int kStep = 4;  // it reads the second batch: 3 real rows, and 5 generated ones
  TinyImageData tiny(nine_labels(8), 32);
  tiny.use(ImageModel::dcgan, /*paper=*/true);
  tiny.options.anti_labeler_decay = 6;
  tiny.options.adversarial_loss = adversarial;
  tiny.options.label_loss = label_loss;
  PaperGan gan(tiny.data(), tiny.options, 1, at::kCPU);
  for (const ParameterGroup& group : gan.groups) group.weights.mul_(2);  // spreads the rows out
  const BatchPlan plan(8, 5, 1);

  const NamedWeights g(gan.groups[0]), d(gan.groups[1]), labeler(gan.groups[2]),
      anti(gan.groups[3]);
  for (const std::size_t phase : {PaperGan::kFirstAlone, PaperGan::kJoint}) {
    const std::vector<at::Tensor> actual = reduced_sums(gan, plan, kStep, 1, 1, phase);
    const ImageInputs inputs(gan, plan, kStep, phase);
    const at::Tensor label_logits = inputs.generator_input.slice(1, 5);
    const at::Tensor fake = plain_dcgan_generator(g, inputs.generator_input);
    const auto scored_as = [&](const at::Tensor& images, double real) {
      const at::Tensor logits = plain_dcgan_encoder(d, images, true);
      return cross_entropy_of(logits, at::full_like(logits, real));
    };
    const at::Tensor as_real = scored_as(fake, 1), as_fake = scored_as(fake, 0);
    const at::Tensor fooled = std::array{as_real - as_fake, as_real, -as_fake}.at(number % 3);
    const at::Tensor read = plain_dcgan_encoder(labeler, fake, false);
    const at::Tensor shown = number < 3 ? cross_entropy_of(label_logits, read.sigmoid())
                                        : cross_entropy_of(read, inputs.generated_labels);
    const at::Tensor typical =
        cross_entropy_of(label_logits, plain_dcgan_encoder(anti, fake, false).sigmoid());
    EXPECT_LT(relative_error(actual[0], g.gradient(fooled + shown - std::exp(-0.5) * typical)),
              1e-4);
    if (phase != PaperGan::kJoint) continue;

    const at::Tensor scored = scored_as(inputs.real_pixels, 1) + as_fake;
    const at::Tensor misread = cross_entropy_of(
        plain_dcgan_encoder(labeler, inputs.real_pixels, false), inputs.real_labels);
    const at::Tensor expected = d.gradient(scored);
    EXPECT_LT(relative_error(actual[1], expected), 1e-4);
    // On their own, as they are a small part of the whole.
    for (const Parameter& parameter : gan.groups[1].layout.parameters()) {
      if (!parameter.name.starts_with("minibatch") || !parameter.name.ends_with("weight")) continue;
      EXPECT_LT(relative_error(view_of(actual[1], parameter), view_of(expected, parameter)), 1e-2)
          << parameter.name;
    }
    EXPECT_LT(relative_error(actual[2], labeler.gradient(misread)), 1e-4);
    EXPECT_LT(relative_error(actual[3], anti.gradient(typical)), 1e-4);
    const std::array logged = {fooled, scored, misread, shown, typical};
    for (int i = 0; i < 5; ++i) EXPECT_LT(relative_error(actual.back()[i], logged[i]), 1e-4) << i;
  }
}

TEST(PaperGan, ItsNetworksLossesAndGradientsMatchPlainAutograd) {
  expect_the_originals_loss(1, AdversarialLoss::non_saturating, LabelLossKind::swapped);
  expect_the_originals_loss(2, AdversarialLoss::minimax, LabelLossKind::swapped);
  expect_the_originals_loss(3, AdversarialLoss::both, LabelLossKind::cross_entropy);
}

TEST(PaperGan, UpdatesTheGeneratorSixTimesForEachBatchAndKeepsReportingTheRealLosses) {
  TinyImageData tiny(nine_labels(10));
  tiny.use(ImageModel::dcgan, /*paper=*/true);
  tiny.options.discriminator_rate = 0;
  PaperGan gan(tiny.data(), tiny.options, 1, at::kCPU);
  gan.groups[PaperGan::kDiscriminator].weights.mul_(0.1);  // so that its logits stay near 0
  Towers towers(gan, BatchPlan(10, 6, 1), {.towers = 2});
  std::vector<std::int64_t> rows;
  std::vector<float> losses;
  for (int step = 1; step <= 6; ++step) {
    towers.run_step(step, 6);
    rows.push_back(towers.real_rows());
    losses.push_back(towers.scalars()[PaperGan::kDiscriminatorLoss]);
    EXPECT_NEAR(towers.scalars()[PaperGan::kGeneratorLoss], std::log(2), 0.2);  // of one update
  }
  EXPECT_THAT(rows, testing::ElementsAre(6, 0, 0, 4, 0, 0));
  EXPECT_NEAR(losses[0], 2 * std::log(2), 0.2);
  EXPECT_EQ(losses[2], losses[0]);
  EXPECT_NE(losses[3], losses[0]);
  for (const ParameterGroup& group : gan.groups)
    EXPECT_EQ(group.updates, group.name == "generator" ? 12 : 2);
}

TEST(PaperGan, BlursLabelsByTwoTruncatedExponentials) {
  const auto mean_of = [](double rate, double most) {
    return 1 / rate - most / std::expm1(rate * most);
  };
  GanOptions options = gan_defaults(ImageModel::dcgan, /*paper=*/true);
  constexpr int kRows = 100'000;
  double mean = 0;
  for (int r = 0; r < kRows; ++r) {
    const float one = blurred_label(1, options, Random(r));
    ASSERT_THAT(one, testing::AllOf(testing::Ge(0.5F), testing::Lt(1)));
    ASSERT_NEAR(blurred_label(0, options, Random(r)), 1 - one, 1e-6);
    mean += one / kRows;
  }
  EXPECT_NEAR(mean, 0.7 - mean_of(5, 0.2) + mean_of(15, 0.3), 1e-3);

  options.label_noise = false;
  const auto feature = [&] {
    return generator_input(labels_from("digraph { a }", "a\n0\n1\n").schema, std::array{1.F},
                           options, [](std::int64_t r) { return Random(r); })[0][100]
        .item<double>();
  };
  EXPECT_NEAR(feature(), std::log(0.7 / 0.3), 1e-6);
  options.label_input = LabelInput::labels;
  EXPECT_NEAR(feature(), 0.7, 1e-6);
}

TEST(PaperGan, SamplesWithTheStatisticsOfOneBatchAndNoRowDependsOnAnother) {
  TinyImageData tiny(nine_labels(4));
  tiny.use(ImageModel::dcgan, /*paper=*/true);
  const PaperGan gan(tiny.data(), tiny.options, 1, at::kCPU);
  const Network& network = gan.networks[0];
  const at::Tensor weights = gan.groups[0].weights.clone();
  const at::Tensor batch = random_tensor({20, 14}, 1);
  const at::Tensor in_training = network.forward(weights, batch).output;
  EXPECT_GT(relative_error(network.infer(weights, batch), in_training), 0.5);
  network.calibrate(weights, batch);
  EXPECT_LT(
      relative_error(network.infer(weights, batch.slice(0, 7, 8)), in_training.slice(0, 7, 8)),
      1e-5);
}

TEST(PaperModels, HaveTheOriginalsSizes) {
  const auto sizes = [](ImageModel model) {
    GanOptions options = gan_defaults(model, /*paper=*/true);
    options.channels = 3;
    std::vector<std::int64_t> counts;  // of weights in kernels and matrices
    for (const Network& network : make_image_networks(options, 9)) {
      counts.push_back(0);
      for (const Parameter& p : network.layout().parameters())
        counts.back() += p.shape.size() > 1 ? p.size : 0;
    }
    return counts;
  };
  constexpr int kStack = 25 * (3 * 64 + 64 * 128 + 128 * 256 + 256 * 512);
  constexpr int kMinibatch = 25 * (128 * 64 + 64 * 64 + 300 * 256) + 1024 * 15'000;
  EXPECT_THAT(sizes(ImageModel::dcgan),
              testing::ElementsAre(109 * 8192 + kStack, kStack + kMinibatch + 8192,
                                   kStack + 9 * 8192, kStack + 9 * 8192));
  constexpr int kDecoder = 9 * (8 * 128 * 128 + 128 * 3);
  constexpr int kEncoder = 9 * (3 * 128 + 128 * 128 * (3 + (2 + 4 + 4) + (6 + 9 + 9) + (12 + 16)));
  EXPECT_THAT(sizes(ImageModel::began),
              testing::ElementsAre(73 * 8192 + kDecoder, kEncoder + 64 * (32'768 + 8192) + kDecoder,
                                   kEncoder + 9 * 32'768));
}

}  // namespace
}  // namespace causalgan
