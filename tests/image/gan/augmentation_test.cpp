#include "causalgan/image/gan/modulated/augmentation.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/autograd.h>

#include "causalgan/data/dataset.h"
#include "causalgan/image/gan/modulated/safe_augmentations.h"
#include "support/gradients.h"
#include "support/stages.h"

namespace causalgan {
namespace {

at::Tensor drawn_settings(std::int64_t rows, double probability, const Augmentations& kinds = {}) {
  return augmentation_settings(
      draw_augmentations({1, 1, 0, 0, rows, {}, 0}, Purpose::real_augmentation, {24, 17}, kinds),
      at::full({1}, probability));
}

TEST(Augmentation, FollowsItsDefinitionPixelByPixel) {
  const at::Tensor images = random_tensor({12, 3, 17, 24}, 1).to(at::kFloat);
  const at::Tensor settings = drawn_settings(12, 0.8);
  const at::Tensor expected = at::zeros(images.sizes());
  for (int r = 0; r < 12; ++r) {
    const auto of = [&](AugmentationColumn column) { return settings[r][column].item<float>(); };
    at::Tensor x = images[r].mean(0) + (1 + of(kSaturation)) * (images[r] - images[r].mean(0));
    x = x.mean() + (1 + of(kContrast)) * (x - x.mean()) + of(kBrightness);
    const auto right = static_cast<int>(of(kShiftRight));
    const auto down = static_cast<int>(of(kShiftDown));
    expected[r].copy_(at::constant_pad_nd(x, {right, -right, down, -down}));
    const auto cut = [&](AugmentationColumn start, AugmentationColumn length) {
      return std::pair(std::max(static_cast<int>(of(start)), 0),
                       std::max(static_cast<int>(of(start) + of(length)), 0));
    };
    const auto [top, bottom] = cut(kCutTop, kCutHeight);
    const auto [left, end] = cut(kCutLeft, kCutWidth);
    expected[r].slice(1, top, bottom).slice(2, left, end).zero_();
  }
  EXPECT_LT(relative_error(augment(images, settings), expected), 1e-6);
  EXPECT_LT(relative_error(augment(images.to(at::kDouble), settings.to(at::kDouble)), expected),
            1e-6);
}

TEST(Augmentation, BothBackwardPassesAgreeWithAutograd) {
  const at::Tensor images = random_tensor({12, 3, 17, 24}, 1).to(at::kDouble).requires_grad_();
  const at::Tensor gradient = random_tensor(images.sizes(), 2).to(at::kDouble);
  const at::Tensor settings = drawn_settings(12, 0.8).to(at::kDouble);
  const at::Tensor expected =
      torch::autograd::grad({augment(images, settings)}, {images}, {gradient})[0];
  for (const at::ScalarType type : {at::kFloat, at::kDouble})
    EXPECT_LT(relative_error(augment_backward(gradient.to(type), settings.to(type)), expected),
              1e-6);
}

TEST(Augmentation, AppliesEachAllowedKindWithTheGivenProbability) {
  const at::Tensor used =
      (drawn_settings(4000, 0.3, {.contrast = false}) != 0).to(at::kDouble).mean(0);
  EXPECT_NEAR(used[kBrightness].item<double>(), 0.3, 0.03);
  EXPECT_NEAR(used[kCutWidth].item<double>(), 0.3, 0.03);
  EXPECT_EQ(used[kContrast].item<double>(), 0);
}

/// The kinds that are safe for images of a square, whose label sets its place or the background.
Augmentations safe_if_label_moves(bool square) {
  const Scratch scratch;
  std::string csv = "file_name,x\n";
  Random random(1);
  for (int r = 0; r < 60; ++r) {
    const int other = static_cast<int>(random.bits() % 2);
    Image image(16, 16, 1, (square ? other : r % 2) * 90);
    for (int i = 0; i < 16; ++i)
      *image.at(2 + 8 * (square ? r % 2 : other) + i % 4, 6 + i / 4) = 255;
    write_file_atomically(scratch / fmt::format("{}.png", r), encode_png(image));
    csv += fmt::format("{}.png,{}\n", r, r % 2);
  }
  write_file_atomically(scratch / "metadata.csv", csv);
  const Scratch cache;
  const PackedImages images(*open_images(open_dataset((scratch / ".").string()), {}), {16, 1},
                            cache / "packs", 1);
  return safe_augmentations(labels_from("digraph { x }", csv), images);
}

TEST(Augmentation, NeverHidesWhatALabelMeans) {
  const Augmentations of_brightness = safe_if_label_moves(/*square=*/false);
  EXPECT_FALSE(of_brightness.brightness);
  EXPECT_TRUE(of_brightness.shift);
  const Augmentations of_place = safe_if_label_moves(/*square=*/true);
  EXPECT_TRUE(of_place.brightness);
  EXPECT_FALSE(of_place.shift);
}

}  // namespace
}  // namespace causalgan
