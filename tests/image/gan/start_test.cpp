#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/softplus.h>
#include <torch/csrc/autograd/autograd.h>

#include <numbers>
#include <numeric>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/gan/generator.h"
#include "causalgan/image/gan/models.h"
#include "causalgan/image/gan/modulated/private_gan.h"
#include "causalgan/image/gan/start/image_release.h"
#include "causalgan/image/gan/start/start_objective.h"
#include "support/gradients.h"
#include "support/stages.h"

// The parts with which a private generator starts from noisy statistics.
namespace causalgan {
namespace {

TEST(CosineBasis, IsOrthonormalAndBeginsWithTheSmoothestPatterns) {
  const CosineBasis whole({.image_size = 16, .channels = 3}, 10'000);
  const at::Tensor images = random_tensor({2, 3, 16, 16}, 1).to(at::kDouble);
  EXPECT_EQ(whole.size(), 3 * 16 * 16);
  EXPECT_NEAR(whole.coefficients(images).norm().item<double>(), images.norm().item<double>(), 1e-9);
  EXPECT_LT(relative_error(whole.images(whole.coefficients(images)), images), 1e-9);

  const CosineBasis few({.image_size = 16, .channels = 1}, 3);
  std::vector<float> wave(256);
  for (int i = 0; i < 256; ++i)
    wave[i] =
        0.25F + std::cos(std::numbers::pi_v<float> * (static_cast<float>(i % 16) + 0.5F) / 16);
  const at::Tensor image = to_tensor(wave, {1, 1, 16, 16}, at::kCPU);
  EXPECT_NEAR(few.coefficients(image)[0][0].item<double>(), 0.25 * 16, 1e-5);
  EXPECT_LT(relative_error(few.images(few.coefficients(image)), image), 1e-5);
}

/// An image's left half shows its label. Its right half has a shade of its own, whose spread is
/// four times as large if the label is 1.
class TwoHalves final : public ImageSource {
 public:
  std::int64_t rows() const override { return 4000; }
  std::string identity() const override { return "halves"; }
  std::string fingerprint() const override { return ""; }
  std::string name(std::int64_t row) const override { return std::to_string(row); }
  Image load(std::int64_t row) const override {
    const bool label = row % 2 == 1;
    const float own = std::clamp(127.5F + (label ? 40.F : 10.F) * Random(row).normal(), 0.F, 255.F);
    Image image(16, 16, 1);
    for (int i = 0; i < 256; ++i)
      image.pixels[i] = i % 16 >= 8 ? std::lround(own) : label ? 204 : 51;
    return image;
  }
};

class ImageStatistics : public testing::Test {
 protected:
  static Labels alternating_labels() {
    std::string csv = "label\n";
    for (int r = 0; r < 4000; ++r) csv += r % 2 == 0 ? "0\n" : "1\n";
    return labels_from("digraph { label }", csv);
  }

  ImageStatistics() : tiny(alternating_labels(), 16, 1) {
    tiny.images = std::make_unique<PackedImages>(TwoHalves(), Framing{16, 1}, tiny.cache.path(), 1);
    tiny.options.noise_size = 32;
    std::vector<std::int64_t> rows(4000);
    std::iota(rows.begin(), rows.end(), 0);
    Release release(SecureKey::from_seed(1, "test"), 0.3);
    model = ImageStatisticsModel::from_file(
        release_image_model(tiny.data(), rows, 4000, tiny.options, 1, release).to_file(),
        tiny.options, 1);
  }

  at::Tensor input_with(float label, std::int64_t rows) const {
    return generator_input(tiny.labels.schema, std::vector<float>(rows, label), tiny.options,
                           [](std::int64_t r) { return Random(2).at(r); });
  }

  TinyImageData tiny;
  ImageStatisticsModel model;
};

TEST_F(ImageStatistics, GiveEachLabelItsMeanAndItsSpread) {
  for (const auto& [label, left, spread] : {std::tuple(0.F, -0.6, 10.0), {1.F, 0.6, 40.0}}) {
    const at::Tensor images = model.painter(tiny.options)(input_with(label, 2000));
    const at::Tensor own = images.slice(3, 10, 16).mean({1, 2, 3});
    EXPECT_NEAR(images.slice(3, 0, 6).mean().item<double>(), left, 0.03);
    EXPECT_NEAR(own.mean().item<double>(), 0, 0.04);
    // Clipping each image's share narrows the label whose images vary four times as much.
    EXPECT_THAT(own.std().item<double>() * 127.5 / spread,
                testing::AllOf(testing::Gt(label == 0 ? 0.7 : 0.6), testing::Lt(1.3)))
        << label;
  }
  tiny.options.noise_size = 16;
  EXPECT_THAT([&] { ImageStatisticsModel::from_file(model.to_file(), tiny.options, 1); },
              refuses("does not hold the statistics"));
}

TEST_F(ImageStatistics, TheGeneratorsLayerDrawsTheirScoresAndHasTheirGradient) {
  Network network;
  add_score_mixture(network, tiny.options, 1);
  const at::Tensor weights = random_tensor({network.layout().size()}, 0).mul(0);
  put_score_mixture(model, network.layout(), weights);
  const at::Tensor input = at::cat({input_with(0, 20), input_with(1, 20)});
  const Pass pass = network.forward(weights, input);
  EXPECT_LT(relative_error(pass.output.narrow(1, 4, model.means.size(1)),
                           model.scores(input, model.components_of(input))),
            1e-5);

  const at::Tensor direction = random_tensor(pass.output.sizes(), 1);
  const at::Tensor expected = finite_differences(
      [&](const at::Tensor& flat) {
        return network.infer(weights.to(at::kDouble), flat.view(input.sizes()))
            .mul(direction)
            .sum()
            .item<double>();
      },
      input.flatten().to(at::kDouble));
  EXPECT_LT(relative_error(network.backward(pass, direction, {{}, true}).flatten(), expected),
            1e-5);
}

/// Its gradient is that of `images` where they are within the range of pixels. The generators of
/// these tests stay within it.
at::Tensor drawn_within_range(const Network& generator, const at::Tensor& weights,
                              const at::Tensor& input) {
  at::Tensor images = generator.infer(weights, input.to(at::kDouble));
  EXPECT_LT(images.abs().max().item<double>(), 1);
  return images;
}

TEST(PrivateGenerator, ItsStartAndItsAnchoredLossHaveAutogradsGradients) {
  TinyImageData tiny(mixed_labels(6));
  tiny.use(ImageModel::modulated, /*paper=*/false);
  tiny.options.discriminator_updates = 1;
  tiny.options.altered_share = 0;
  const auto teacher = [](const at::Tensor& input) {
    return input.slice(1, 0, 3).tanh().view({-1, 3, 1, 1}).expand({-1, 3, 16, 16}).contiguous();
  };
  const Slice slice{1, 1, 1, 0, 6, {}, 1};
  const auto compare = [&](const Objective& objective, const Network& generator,
                           const auto& loss_of) {
    ReplicaState state{{}, objective.adaptive_state, {}};
    Sums sums{{}, random_tensor({std::ssize(objective.scalar_names)}, 0).mul(0)};
    for (const ParameterGroup& group : objective.groups) {
      state.weights.push_back(0.15 * random_tensor({group.weights.numel()}, 3));
      sums.gradients.push_back(group.weights.mul(0));
    }
    const auto replica = objective.make_replica(state);
    const TermInputs inputs = replica->load({{}, slice}).generated;
    replica->add_generated_term(slice, inputs, sums);
    const at::Tensor weights = state.weights[0].to(at::kDouble).requires_grad_();
    const at::Tensor images = drawn_within_range(generator, weights, inputs[0]);
    const at::Tensor distance = (images - teacher(inputs[0])).square().mean({1, 2, 3}).sum();
    const at::Tensor loss = loss_of(distance, images, inputs[0], state.weights.back());
    EXPECT_LT(relative_error(sums.gradients[0], torch::autograd::grad({loss}, {weights})[0]), 1e-4);
  };

  const StartObjective start(tiny.scm, tiny.options, teacher, 1, at::kCPU);
  compare(start, start.generator,
          [](const at::Tensor& distance, const auto&...) { return distance; });
  PrivateModulatedGan gan(tiny.data(), tiny.options, 1, at::kCPU);
  gan.anchor = teacher;
  compare(gan, gan.networks[0],
          [&](const at::Tensor& distance, const at::Tensor& images, const at::Tensor& input,
              const at::Tensor& discriminator) {
            const at::Tensor labels = input.slice(1, tiny.options.noise_size).to(at::kDouble);
            const at::Tensor scored =
                gan.networks[1].infer(discriminator.to(at::kDouble), images, labels);
            return at::softplus(-scored.select(1, 0)).sum() + 5 * distance;
          });
}

TEST(PrivateGenerator, APixelOutOfRangeIsOnlyEverPulledBack) {
  const at::Tensor images = to_tensor(std::vector{2.F, 2.F, -2.F, -2.F, 0.5F}, {-1}, at::kCPU);
  const at::Tensor gradient = to_tensor(std::vector{1.F, -1.F, 1.F, -1.F, -1.F}, {-1}, at::kCPU);
  EXPECT_THAT(values_of(through_clamp(images, gradient)), testing::ElementsAre(1, 0, 0, -1, -1));
}

}  // namespace
}  // namespace causalgan
