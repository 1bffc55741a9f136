#include "data/image.h"

#include <png.h>
#include <turbojpeg.h>

#include "data/framing.h"
#include "support/files.h"

namespace causalgan {
namespace {

using testing::ElementsAre;

Image grey_image(int width, int height, const std::vector<std::uint8_t>& pixels) {
  Image image(width, height, 1);
  image.pixels = pixels;
  return image;
}

std::string jpeg_of(const Image& image) {
  tjhandle encoder = tjInitCompress();
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  tjCompress2(encoder, image.pixels.data(), image.width, 0, image.height, TJPF_RGB, &bytes, &size,
              TJSAMP_444, 100, 0);
  std::string jpeg(reinterpret_cast<char*>(bytes), size);
  tjFree(bytes);
  tjDestroy(encoder);
  return jpeg;
}

Image colour_ramp() {
  Image image(40, 24, 3);
  for (int y = 0; y < 24; ++y) {
    for (int x = 0; x < 40; ++x) std::ranges::copy(std::array{6 * x, 10 * y, 200}, image.at(x, y));
  }
  return image;
}

TEST(Image, DecodesPngExactlyAndJpegClosely) {
  const Image image = colour_ramp();
  EXPECT_EQ(decode_image(encode_png(image)), image);
  const Image decoded = decode_image(jpeg_of(image));
  ASSERT_EQ(decoded.pixels.size(), image.pixels.size());
  for (std::size_t i = 0; i < image.pixels.size(); ++i)
    ASSERT_NEAR(decoded.pixels[i], image.pixels[i], 4);
}

TEST(Image, LaysTransparencyOverWhite) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = 2;
  png.height = 1;
  png.format = PNG_FORMAT_GA;
  const std::array<std::uint8_t, 4> pixels = {10, 255, 10, 0};
  std::string bytes(1000, '\0');
  png_alloc_size_t size = bytes.size();
  png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels.data(), 0, nullptr);
  EXPECT_THAT(decode_image(bytes).pixels, ElementsAre(10, 255));
}

TEST(Image, RefusesFilesThatAreCutShortOrNoImages) {
  const std::string jpeg = jpeg_of(colour_ramp());
  const std::string png = encode_png(colour_ramp());
  EXPECT_THAT([&] { decode_image(jpeg.substr(0, jpeg.size() - 100)); }, refuses("broken JPEG"));
  EXPECT_THAT([&] { decode_image(png.substr(0, png.size() - 30)); }, refuses("broken PNG"));
  EXPECT_THAT([] { decode_image("<html>"); }, refuses("neither JPEG nor PNG"));
}

TEST(Framing, AveragesOverAreasThatSplitPixels) {
  // Each output covers 1.5 columns: (0 + 90 / 2) / 1.5 and (90 / 2 + 180) / 1.5.
  const Image image = grey_image(3, 3, {0, 90, 180, 0, 90, 180, 0, 90, 180});
  EXPECT_THAT(frame_image(image, {2, 1}).pixels, ElementsAre(30, 150, 30, 150));
}

TEST(Framing, CropsPadsOrStretches) {
  const Image wide = grey_image(4, 2, {10, 20, 30, 40, 50, 60, 70, 80});
  EXPECT_THAT(frame_image(wide, {2, 1, 0, Fit::crop}).pixels, ElementsAre(20, 30, 60, 70));
  EXPECT_THAT(frame_image(wide, {2, 1, 0, Fit::stretch}).pixels, ElementsAre(15, 35, 55, 75));
  EXPECT_THAT(frame_image(wide, {4, 1, 0, Fit::pad}).pixels,
              ElementsAre(0, 0, 0, 0, 10, 20, 30, 40, 50, 60, 70, 80, 0, 0, 0, 0));
  EXPECT_THAT([&] { frame_image(wide, {2, 1, 3}); }, refuses("4 x 2", "crop of 3"));
}

TEST(Framing, CutsCelebasCropFromTheCentre) {
  Image image(178, 218, 1, 255);
  for (int y = 55; y < 55 + 108; ++y) std::fill_n(image.at(35, y), 108, 7);
  EXPECT_THAT(frame_image(image, {32, 1, 108}).pixels, testing::Each(7));
}

TEST(Framing, ConvertsBetweenGreyAndColour) {
  Image red(1, 1, 3);
  red.pixels[0] = 255;
  EXPECT_THAT(frame_image(red, {1, 1}).pixels, ElementsAre(76));
  EXPECT_THAT(frame_image(grey_image(1, 1, {9}), {1, 3}).pixels, ElementsAre(9, 9, 9));
}

}  // namespace
}  // namespace causalgan
