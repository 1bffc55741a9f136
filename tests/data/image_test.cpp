#include "causalgan/data/images/image.h"

#include <png.h>
#include <turbojpeg.h>

#include "causalgan/core/random.h"
#include "causalgan/data/images/framing.h"
#include "support/files.h"

namespace causalgan {
namespace {

using testing::ElementsAre;

Image grey_image(int width, int height, const std::vector<std::uint8_t>& pixels) {
  Image image(width, height, 1);
  image.pixels = pixels;
  return image;
}

std::string jpeg_of(const Image& image, int flags = 0, int subsampling = TJSAMP_444) {
  tjhandle encoder = tjInitCompress();
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  tjCompress2(encoder, image.pixels.data(), image.width, 0, image.height,
              image.channels == 4 ? TJPF_CMYK : TJPF_RGB, &bytes, &size, subsampling, 100, flags);
  std::string jpeg(reinterpret_cast<char*>(bytes), size);
  tjFree(bytes);
  tjDestroy(encoder);
  return jpeg;
}

std::string with_orientation(const std::string& jpeg, char orientation) {
  using std::string_literals::operator""s;
  const std::string exif =
      "\xff\xe1\0\x22"
      "Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s +
      orientation + std::string(6, '\0');
  return jpeg.substr(0, 2) + exif + jpeg.substr(2);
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

/// One row of two pixels.
std::string png_of(png_uint_32 format, const void* pixels, const void* palette = nullptr) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = 2;
  png.height = 1;
  png.format = format;
  png.colormap_entries = 2;
  std::string bytes(1000, '\0');
  png_alloc_size_t size = bytes.size();
  png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels, 0, palette);
  return bytes;
}

TEST(Image, LaysTransparencyOverWhiteAndExpandsPalettes) {
  EXPECT_THAT(decode_image(png_of(PNG_FORMAT_GA, "\x0a\xff\x0a\x00")).pixels, ElementsAre(10, 255));
  const char* colours = "\x01\x02\x03\xff\x00\x00\x00\x33";
  EXPECT_THAT(decode_image(png_of(PNG_FORMAT_RGBA, colours)).pixels,
              ElementsAre(1, 2, 3, 204, 204, 204));
  EXPECT_THAT(decode_image(png_of(PNG_FORMAT_RGBA_COLORMAP, "\x01\x00", colours)).pixels,
              ElementsAre(204, 204, 204, 1, 2, 3));
}

TEST(Image, AWindowSpreadsTwelveBitsOverTheWholeRange) {
  const std::array<std::uint16_t, 2> scan = {1024, 4095};
  const std::string png = png_of(PNG_FORMAT_LINEAR_Y, scan.data());
  EXPECT_THAT(decode_image(png).pixels, ElementsAre(4, 16));
  EXPECT_EQ(decode_image(png).stored.most, 4095);
  EXPECT_THAT(decode_image(png, {0, 4095}).pixels, ElementsAre(64, 255));
  EXPECT_THAT(decode_image(png, {1024, 2000}).pixels, ElementsAre(0, 255));
  EXPECT_THAT(decode_image(png_of(PNG_FORMAT_GRAY, "\x0a\x14"), {0, 4095}).pixels,
              ElementsAre(10, 20));
}

TEST(Image, DecodingOnlyTheCentreChangesNoFramedPixel) {
  Random random(1);
  const auto up_to = [&](int most) { return static_cast<int>(random.bits() % most); };
  int shortened = 0;
  for (int i = 0; i < 400; ++i) {
    Image noise(1 + up_to(90), 1 + up_to(90), 3);
    for (std::uint8_t& byte : noise.pixels) byte = up_to(256);
    const std::string jpeg =
        with_orientation(jpeg_of(noise, i % 3 == 0 ? TJFLAG_PROGRESSIVE : 0, up_to(TJSAMP_441 + 1)),
                         static_cast<char>(1 + i % 8));
    const Framing framing{.size = 1 + up_to(40),
                          .crop = 1 + up_to(std::min(noise.width, noise.height)),
                          .resize = static_cast<Resize>(up_to(4))};
    const Image whole = decode_image(jpeg);
    const Image centre = decode_image(jpeg, {}, framing.crop);
    ASSERT_EQ(frame_image(centre, framing), frame_image(whole, framing)) << i;
    shortened += centre == whole ? 0 : 1;
    EXPECT_THAT([&] { decode_image(jpeg.substr(0, jpeg.size() - 4), {}, framing.crop); },
                refuses("broken JPEG"));
  }
  EXPECT_GT(shortened, 200);
}

TEST(Image, ReadsProgressiveAndCmykJpegs) {
  EXPECT_EQ(decode_image(jpeg_of(colour_ramp(), TJFLAG_PROGRESSIVE)),
            decode_image(jpeg_of(colour_ramp())));
  Image inks(1, 1, 4);
  inks.pixels = {255, 0, 0, 128};  // inverted: no cyan, full magenta and yellow, half black
  EXPECT_THAT(decode_image(jpeg_of(inks)).pixels,
              ElementsAre(testing::AllOf(testing::Ge(126), testing::Le(130)), testing::Le(2),
                          testing::Le(2)));
}

TEST(Image, TurnsAsEachExifOrientationSays) {
  const std::string jpeg = jpeg_of(colour_ramp());
  const Image stored = decode_image(jpeg);
  // Where the stored top left and top right corners belong, by the EXIF standard.
  const std::array<std::string_view, 8> corners = {"TL TR", "TR TL", "BR BL", "BL BR",
                                                   "TL BL", "TR BR", "BR TR", "BL TL"};
  for (char orientation = 1; orientation <= 8; ++orientation) {
    const Image image = decode_image(with_orientation(jpeg, orientation));
    ASSERT_EQ(image.width, orientation < 5 ? 40 : 24);
    const auto expect_corner = [&](std::string_view corner, int stored_x) {
      const auto* pixel =
          image.at(corner[1] == 'L' ? 0 : image.width - 1, corner[0] == 'T' ? 0 : image.height - 1);
      EXPECT_TRUE(std::equal(pixel, pixel + 3, stored.at(stored_x, 0))) << int{orientation};
    };
    expect_corner(corners[orientation - 1], 0);
    expect_corner(corners[orientation - 1].substr(3), 39);
  }
}

TEST(Image, RefusesFilesThatAreCutShortOrNoImages) {
  const std::string jpeg = jpeg_of(colour_ramp());
  const std::string png = encode_png(colour_ramp());
  EXPECT_THAT([&] { decode_image(jpeg.substr(0, jpeg.size() - 100)); }, refuses("broken JPEG"));
  EXPECT_THAT([&] { decode_image(png.substr(0, png.size() - 30)); }, refuses("broken PNG"));
  std::string huge = jpeg;
  huge.replace(huge.find("\xff\xc0") + 5, 4, "\xf0\x01\xf0\x01");
  EXPECT_THAT([&] { decode_image(huge); }, refuses("61441 x 61441", "200,000,000"));
  EXPECT_THAT([] { decode_image("<html>"); }, refuses("neither JPEG nor PNG"));
}

TEST(Framing, AveragesOverAreasThatSplitPixels) {
  // Each output covers 1.5 columns: (0 + 90 / 2) / 1.5 and (90 / 2 + 180) / 1.5.
  const Image image = grey_image(3, 3, {0, 90, 180, 0, 90, 180, 0, 90, 180});
  EXPECT_THAT(frame_image(image, {2, 1}).pixels, ElementsAre(30, 150, 30, 150));
}

TEST(Framing, InterpolatesAsEachMethodDoes) {
  Image line(8, 1, 1);
  line.pixels = {0, 0, 0, 160, 80, 0, 0, 0};
  const auto halved = [&](Resize resize) {
    std::vector<std::uint8_t> pixels = frame_image(line, {4, 1, 0, Fit::stretch, resize}).pixels;
    pixels.resize(4);
    return pixels;
  };
  // Each output lies midway between two pixels, where the cubic's weights are (-1, 9, 9, -1) / 16.
  EXPECT_THAT(halved(Resize::bilinear), testing::ElementsAre(0, 80, 40, 0));
  EXPECT_THAT(halved(Resize::bicubic), testing::ElementsAre(0, 85, 35, 0));
  EXPECT_THAT(halved(Resize::nearest), testing::ElementsAre(0, 160, 0, 0));
}

TEST(Framing, CropsPadsOrStretches) {
  const Image wide = grey_image(4, 2, {10, 20, 30, 40, 50, 60, 70, 80});
  EXPECT_THAT(frame_image(wide, {2, 1, 0, Fit::crop}).pixels, ElementsAre(20, 30, 60, 70));
  EXPECT_THAT(frame_image(wide, {2, 1, 0, Fit::stretch}).pixels, ElementsAre(15, 35, 55, 75));
  EXPECT_THAT(frame_image(wide, {4, 1, 0, Fit::pad}).pixels,
              ElementsAre(0, 0, 0, 0, 10, 20, 30, 40, 50, 60, 70, 80, 0, 0, 0, 0));
  EXPECT_THAT([&] { frame_image(wide, {2, 1, 3}); }, refuses("4 x 2", "crop of 3"));
}

TEST(Framing, GivesAnImageTheShapeOfARectangle) {
  const Image square = grey_image(2, 2, {10, 20, 30, 40});
  const Image tall = grey_image(2, 3, {10, 20, 30, 40, 50, 60});
  const auto framed = [](const Image& source, int width, int height, Fit fit) {
    return frame_image(source, {.size = width, .channels = 1, .fit = fit, .image_height = height})
        .pixels;
  };
  EXPECT_THAT(framed(tall, 2, 1, Fit::crop), ElementsAre(30, 40));
  EXPECT_THAT(framed(square, 2, 1, Fit::stretch), ElementsAre(20, 30));
  EXPECT_THAT(framed(square, 4, 2, Fit::pad), ElementsAre(0, 10, 20, 0, 0, 30, 40, 0));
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
