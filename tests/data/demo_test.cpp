#include "causalgan/data/demo/demo.h"

#include <gtest/gtest.h>

#include <array>

#include "causalgan/data/images/framing.h"

namespace causalgan {
namespace {

// Each label, with its frequency in CelebA.
constexpr std::array<std::pair<bool FaceLabels::*, double>, 9> kCelebaFrequencies = {{
    {&FaceLabels::young, 0.774},
    {&FaceLabels::male, 0.417},
    {&FaceLabels::eyeglasses, 0.065},
    {&FaceLabels::bald, 0.022},
    {&FaceLabels::mustache, 0.042},
    {&FaceLabels::smiling, 0.482},
    {&FaceLabels::lipstick, 0.472},
    {&FaceLabels::mouth_open, 0.483},
    {&FaceLabels::narrow_eyes, 0.115},
}};

/// How many pixels plainly differ at 32 x 32.
int differing_pixels(const Image& first, const Image& second) {
  const Image a = frame_image(first, {32, 3});
  const Image b = frame_image(second, {32, 3});
  int count = 0;
  for (std::size_t i = 0; i < a.pixels.size(); i += 3) {
    int difference = 0;
    for (std::size_t c = i; c < i + 3; ++c) difference += std::abs(a.pixels[c] - b.pixels[c]);
    count += difference > 60 ? 1 : 0;
  }
  return count;
}

TEST(Demo, HasFrequenciesNearCelebasAndNoWomanWithAMustache) {
  std::array<double, 9> frequencies{};
  for (std::int64_t row = 0; row < kDemoRows; ++row) {
    const FaceLabels face = demo_labels(row);
    ASSERT_TRUE(face.male || !face.mustache);
    for (int i = 0; i < 9; ++i)
      frequencies[i] += face.*kCelebaFrequencies[i].first ? 1.0 / kDemoRows : 0;
  }
  for (int i = 0; i < 9; ++i) EXPECT_NEAR(frequencies[i], kCelebaFrequencies[i].second, 0.02) << i;
}

TEST(Demo, ShowsEveryLabelOnEveryFace) {
  for (int row = 0; row < 30; ++row) {
    const FaceLabels face = demo_labels(row);
    for (int i = 0; i < 9; ++i) {
      FaceLabels other = face;
      other.*kCelebaFrequencies[i].first ^= true;
      EXPECT_GE(differing_pixels(draw_face(face, Random(row)), draw_face(other, Random(row))), 12)
          << "label " << i << ", row " << row;
    }
  }
}

TEST(Demo, AnActionMovesDescendantsByTheirMechanismsAndNothingElse) {
  double open = 0;
  for (std::int64_t row = 0; row < kDemoRows; ++row) {
    const FaceLabels face = demo_labels(row);
    const FaceLabels twin = demo_labels(row, {{{}, {}, {}, {}, {}, /*Smiling=*/true}});
    ASSERT_TRUE(twin.smiling && twin.male == face.male && twin.lipstick == face.lipstick);
    ASSERT_GE(twin.mouth_open, face.mouth_open);
    open += twin.mouth_open ? 1.0 / kDemoRows : 0;
  }
  EXPECT_NEAR(open, 0.23 * 0.75 + 0.77 * 0.77, 0.01);
}

TEST(Demo, VariesWithinEqualLabels) {
  EXPECT_GE(differing_pixels(draw_face({}, Random(1)), draw_face({}, Random(2))), 200);
}

}  // namespace
}  // namespace causalgan
