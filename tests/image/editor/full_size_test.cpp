#include "causalgan/image/editor/full_size.h"

#include <gmock/gmock.h>

#include "causalgan/core/random.h"

namespace causalgan {
namespace {

/// A grey near 128, with fine grain.
Image grainy_image(int width, int height, int channels) {
  Image image(width, height, channels);
  Random random(3);
  for (std::uint8_t& byte : image.pixels) byte = 122 + random.bits() % 13;
  return image;
}

TEST(FullSize, AddsTheChangeAndLeavesAllElseExactly) {
  const Image source = grainy_image(90, 110, 3);
  const Framing framing{.size = 16, .channels = 3, .crop = 64};
  const Image original = frame_image(source, framing);
  Image edited = original;
  for (int y = 0; y < 6; ++y) {
    for (int i = 0; i < 3 * 6; ++i) edited.at(0, y)[i] += 12;
  }
  const Image result = edit_at_full_size(source, framing, original, edited);
  ASSERT_EQ(std::tie(result.width, result.height), std::tuple(90, 110));
  for (int y = 0; y < 110; ++y) {
    for (int x = 0; x < 90; ++x) {
      // The crop starts at (13, 23), and a framed pixel is 4 wide.
      const int change = *result.at(x, y) - *source.at(x, y);
      if (x < 13 || y < 23 || x >= 13 + 40 || y >= 23 + 40) {
        ASSERT_EQ(change, 0) << x << ", " << y;
      } else if (x >= 13 + 8 && x < 13 + 16 && y >= 23 + 8 && y < 23 + 16) {
        ASSERT_NEAR(change, 12, 2) << "the grain stays, at " << x << ", " << y;
      }
    }
  }
}

TEST(FullSize, AThinLineThatTheEditRemovesDoesNotShineThrough) {
  const Image clean(64, 64, 1, 180);
  Image source = clean;
  std::fill_n(source.at(0, 30), 64, 20);
  const Framing framing{.size = 16, .channels = 1};
  const Image result =
      edit_at_full_size(source, framing, frame_image(source, framing), frame_image(clean, framing));
  EXPECT_THAT(result.pixels, testing::Each(testing::AllOf(testing::Gt(172), testing::Lt(188))));
}

TEST(FullSize, IsTheEditItselfAtTheRunsSizeAndKeepsAnyOtherShape) {
  const Framing framing{.size = 16, .channels = 1, .fit = Fit::pad};
  const Image original = grainy_image(16, 16, 1);
  const Image edited(16, 16, 1, 200);
  EXPECT_EQ(edit_at_full_size(original, framing, original, edited), edited);

  const Image wide(80, 41, 3, 100);
  Image brighter = frame_image(wide, framing);
  for (std::uint8_t& byte : brighter.pixels) byte += 10;
  EXPECT_LT(pixel_distance(edit_at_full_size(wide, framing, frame_image(wide, framing), brighter),
                           Image(80, 41, 3, 110)),
            1.5 / 255);
}

}  // namespace
}  // namespace causalgan
