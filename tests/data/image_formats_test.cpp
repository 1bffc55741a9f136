#include <bit>

#include "causalgan/core/hash.h"
#include "causalgan/data/images/image.h"
#include "support/files.h"
#include "support/formats.h"
#include "support/property.h"

namespace causalgan {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

Image any_image(int channels) {
  Image image(up_to(9), up_to(5), channels);
  for (std::uint8_t& shade : image.pixels) shade = up_to(256) - 1;
  return image;
}

void expect_every_cut_refused(const std::string& file, std::size_t padding = 0) {
  const std::string cut = file.substr(0, up_to(static_cast<int>(file.size() - padding)) - 1);
  RC_ASSERT_THROWS_AS(decode_image(cut), InputError);
}

TEST(Bmp, GivesBackAnyImageInEitherOrderOfRows) {
  expect_property(200, [] {
    const int bits = one_of(std::array{1, 4, 8, 24, 32});
    const bool starts_at_top = up_to(2) == 1;
    Image image = any_image(bits > 8 ? 3 : 1);
    std::string palette;
    const int step = bits > 8 ? 1 : 255 / ((1 << bits) - 1);
    for (int shade = 0; shade < 256 && bits <= 8; shade += step)
      palette += std::string(4, static_cast<char>(shade));
    for (std::uint8_t& shade : image.pixels) shade = shade / step * step;
    std::string pixels;
    for (int y = 0; y < image.height; ++y) {
      std::vector<std::uint8_t> row(std::size_t{4} * ((image.width * bits + 31) / 32));
      for (int x = 0; x < image.width; ++x) {
        const std::uint8_t* pixel = image.at(x, starts_at_top ? y : image.height - 1 - y);
        if (bits > 8) std::reverse_copy(pixel, pixel + 3, &row[x * bits / 8]);
        if (bits <= 8) row[x * bits / 8] |= *pixel / step << (8 - bits - x * bits % 8);
      }
      pixels += as_chars(std::span(row));
    }
    const std::string file = bmp_file(image.width, starts_at_top ? -image.height : image.height,
                                      bits, 0, palette, pixels);
    RC_ASSERT(decode_image(file) == image);
    expect_every_cut_refused(file, /*padding=*/3);
  });
}

TEST(Bmp, ReadsRunsAndMasks) {
  const std::string palette = "\0\0\0\0\x0a\x0a\x0a\0\x14\x14\x14\0"s;
  EXPECT_THAT(decode_image(bmp_file(3, 2, 8, 1, palette, "\3\1\0\0\0\3\2\0\1\0\0\1"s)).pixels,
              ElementsAre(20, 0, 10, 10, 10, 10));
  EXPECT_THAT(decode_image(bmp_file(3, 1, 4, 2, palette, "\3\x12\0\1"s)).pixels,
              ElementsAre(10, 20, 10));
  const std::string masks =
      little_endian(0xf800, 4) + little_endian(0x7e0, 4) + little_endian(0x1f, 4);
  EXPECT_THAT(decode_image(bmp_file(1, 1, 16, 3, masks, little_endian(0xfc00, 4))).pixels,
              ElementsAre(255, 130, 0));
}

TEST(Npy, GivesBackAnyImageInAnyTypeAndLayout) {
  expect_property(300, [] {
    Image image = any_image(one_of(std::array{1, 3}));
    const std::string type = one_of(std::array{"|u1", "<u2", ">u2", "<i8", "<f4", ">f8"});
    const bool is_fortran = up_to(2) == 1;
    std::string data;
    for (int i = 0; i < std::ssize(image.pixels); ++i) {
      const int shade = is_fortran ? image.at(i / image.height % image.width,
                                              i % image.height)[i / image.height / image.width]
                                   : image.pixels[i];
      const std::uint64_t bits = type[1] != 'f' ? (type[2] == '2' ? 257 * shade : shade)
                                 : type[2] == '4'
                                     ? std::bit_cast<std::uint32_t>(static_cast<float>(shade) / 255)
                                     : std::bit_cast<std::uint64_t>(shade / 255.0);
      std::string bytes = little_endian(bits, type[2] - '0');
      if (type[0] == '>') std::ranges::reverse(bytes);
      data += bytes;
    }
    const std::string file =
        npy_file(type, fmt::format("({}, {}, {})", image.height, image.width, image.channels), data,
                 is_fortran);
    const Image read = decode_image(file);
    RC_ASSERT(read.width == image.width);
    RC_ASSERT(read.pixels == image.pixels);
    expect_every_cut_refused(file);
  });
}

TEST(Npy, NeverGuessesAScaleAndNeverLoadsObjects) {
  const std::string hounsfield = npy_file(
      "<i2", "(1, 3)", little_endian(-1000, 2) + little_endian(0, 2) + little_endian(3000, 2));
  EXPECT_THAT([&] { decode_image(hounsfield); }, refuses("from -1000 to 3000", "--window"));
  EXPECT_THAT(decode_image(hounsfield, {-100, 100}).pixels, ElementsAre(0, 128, 255));
  EXPECT_THAT(decode_image(npy_file("<f2", "(1, 2)", little_endian(0x3c00'3400, 4))).pixels,
              ElementsAre(64, 255));
  EXPECT_THAT(decode_image(npy_file("|u1", "(3, 1, 2)", "\1\2\3\4\5\6")).pixels,
              ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT([] { decode_image(npy_file("|O", "(1, 1)", "pickle..")); }, refuses("plain numbers"));
  EXPECT_THAT([] { decode_image(npy_file("|u1", "(2, 2, 2)", "12345678")); }, refuses("(2, 2, 2)"));
}

}  // namespace
}  // namespace causalgan
