#include <webp/encode.h>

#include "causalgan/data/dataset.h"
#include "causalgan/data/holdout.h"
#include "causalgan/image/figures/text_drawing.h"
#include "support/archives.h"
#include "support/files.h"
#include "support/formats.h"

namespace causalgan {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

/// An uncompressed grey TIFF of 2 x 1 pixels, with `pages` directories of the same tags.
std::string tiff_file(const std::string& pixels, std::map<int, std::uint32_t> tags, int pages = 1) {
  tags.insert(
      {{256, 2}, {257, 1}, {258, 4 * pixels.size()}, {262, 1}, {273, 8}, {279, pixels.size()}});
  std::string file = "II*\0"s + little_endian(8 + pixels.size(), 4) + pixels;
  for (int page = 1; page <= pages; ++page) {
    file += little_endian(tags.size(), 2);
    for (const auto& [tag, value] : tags)
      file += little_endian(tag, 2) + little_endian(3, 2) + little_endian(1, 4) +
              little_endian(value, 4);
    file += little_endian(page == pages ? 0 : file.size() + 4, 4);
  }
  return file;
}

TEST(Tiff, KeepsSixteenBitsForTheWindowAndFollowsItsTags) {
  const std::string deep = tiff_file(little_endian(1000, 2) + little_endian(4095, 2), {});
  EXPECT_THAT(decode_image(deep, {0, 4095}).pixels, ElementsAre(62, 255));
  EXPECT_EQ(decode_image(deep).stored.most, 4095);
  EXPECT_THAT(decode_image(tiff_file("\x0a\x14", {{262, 0}})).pixels, ElementsAre(245, 235));
  EXPECT_THAT(decode_image(tiff_file("\x80\0"s, {{258, 1}})).pixels, ElementsAre(255, 0));
  const Image turned = decode_image(tiff_file("\x0a\x14", {{274, 8}}));
  EXPECT_EQ(turned.height, 2);
  EXPECT_THAT(turned.pixels, ElementsAre(20, 10));
  EXPECT_THAT([] { decode_image(tiff_file("ab", {}, 2)); }, refuses("several pages"));
  EXPECT_THAT([] { decode_image(tiff_file("ab", {{257, 900}})); }, refuses("broken TIFF"));
}

TEST(Webp, LaysTransparencyOverWhite) {
  const std::array<std::uint8_t, 8> rgba = {10, 20, 30, 255, 0, 0, 0, 51};
  std::uint8_t* bytes = nullptr;
  const std::size_t size = WebPEncodeLosslessRGBA(rgba.data(), 2, 1, 8, &bytes);
  const std::string file(bytes, bytes + size);
  WebPFree(bytes);
  EXPECT_THAT(decode_image(file).pixels, ElementsAre(10, 20, 30, 204, 204, 204));
  EXPECT_THAT([&] { decode_image(file.substr(0, 26)); }, refuses("broken WebP"));
}

/// A DICOM file in the implicit little-endian syntax, with the stored values 0, 100, 150 and 4095.
/// `tags` are added to group 0x28.
std::string dicom_file(std::map<std::uint32_t, std::string> tags) {
  const auto word = [](int number) { return little_endian(number, 2); };
  tags.insert({{2, word(1)},
               {4, "MONOCHROME2"},
               {0x10, word(1)},
               {0x11, word(4)},
               {0x100, word(16)},
               {0x101, word(12)},
               {0x102, word(11)},
               {0x103, word(0)}});
  const auto element = [&](int group, std::uint32_t number, std::string value) {
    if (value.size() % 2 == 1) value += ' ';
    return word(group) + little_endian(number, 2) + little_endian(value.size(), 4) + value;
  };
  std::string file = std::string(128, '\0') + "DICM\2\0\0\0UL\4\0\x1a\0\0\0\2\0\x10\0UI\x12\0"s +
                     "1.2.840.10008.1.2\0"s + element(0x10, 0x10, "SECRET^NAME");
  for (const auto& [number, value] : tags) file += element(0x28, number, value);
  // The bits above the twelve that are stored must be ignored.
  return file + element(0x7fe0, 0x10, word(0) + word(100) + word(0xf000 + 150) + word(4095));
}

TEST(Dicom, AppliesItsRescaleItsWindowAndMonochrome1) {
  // The rescale gives -100, 100, 200 and 8090. The standard's window of centre 150.5 and width 256
  // then gives ((x - 150) / 255 + 0.5) * 255, which is x - 22.5.
  std::map<std::uint32_t, std::string> tags = {
      {0x1050, "150.5\\900"}, {0x1051, "256\\10"}, {0x1052, "-100"}, {0x1053, "2"}};
  EXPECT_THAT(decode_image(dicom_file(tags)).pixels, ElementsAre(0, 78, 178, 255));
  EXPECT_THAT(decode_image(dicom_file(tags), {0, 255}).pixels, ElementsAre(0, 100, 200, 255));
  tags[4] = "MONOCHROME1";
  EXPECT_THAT(decode_image(dicom_file(tags)).pixels, ElementsAre(255, 177, 77, 0));
  EXPECT_THAT(decode_image(dicom_file({})).pixels, ElementsAre(0, 6, 9, 255));
  EXPECT_THAT(decode_image(dicom_file({{0x103, little_endian(1, 2)}}), {-1, 254}).pixels,
              ElementsAre(1, 101, 151, 0));
}

TEST(Dicom, RefusesWhatIsNotOneWholeImageAndQuotesNoTag) {
  EXPECT_THAT([] { decode_image(dicom_file({{8, "2"}})); }, refuses("several frames"));
  EXPECT_THAT([] { decode_image(dicom_file({{0x10, little_endian(2, 2)}})); },
              refuses("too few pixels"));
  const std::string file = dicom_file({});
  testing::internal::CaptureStderr();
  for (std::size_t size = 132; size < file.size(); ++size) {
    EXPECT_THAT([&] { decode_image(file.substr(0, size)); },
                testing::ThrowsMessage<InputError>(testing::Not(testing::HasSubstr("SECRET"))));
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Workbook, IsFoundInAFolderInEitherFormat) {
  const Scratch scratch;
  scratch.write(
      "new/study.xlsx",
      archive_of("zip", xlsx_parts({{"s", xlsx_rows({{"größe", "n"}, {"groß", "1.5"}})}})));
  scratch.write("new/~$study.xlsx", "Excel's lock");
  scratch.write("old/study.xls", read_file(CAUSALGAN_SOURCE "/tests/data/study.xls"));
  scratch.write("text/study.xls", "größe\tn\ngroß\t1.5\n");
  for (const char* folder : {"new", "old", "text"}) {
    const Table table = open_dataset((scratch / folder).string()).table;
    EXPECT_EQ(table.read("größe").cell(0), "groß") << folder;
    EXPECT_EQ(table.read("n").cell(0), "1.5") << folder;
  }
  const fs::path cut =
      scratch.write("cut.xlsx", read_file(scratch / "new/study.xlsx").substr(0, 200));
  EXPECT_THAT([&] { open_dataset(cut.string()); }, refuses("cut.xlsx", "cut short"));
}

TEST(Npz, GivesMedMnistsImagesLabelsAndSplit) {
  const Scratch scratch;
  std::map<std::string, std::string> arrays = {
      {"train_images.npy", npy_file("|u1", "(2, 1, 2)", "\1\2\3\4")},
      {"train_labels.npy", npy_file("|u1", "(2, 1)", "\7\5")},
      {"test_images.npy", npy_file("|u1", "(1, 1, 2)", "\5\6")},
      {"test_labels.npy", npy_file("|u1", "(1, 1)", "\3")}};
  const Dataset dataset = open_dataset(scratch.write("a.npz", archive_of("zip", arrays)).string());
  EXPECT_THAT(dataset.table.read("label").spellings, ElementsAre("7", "5", "3"));
  EXPECT_THAT(held_out_rows(dataset, 3, std::nullopt, ""), ElementsAre(false, false, true));
  EXPECT_THAT(open_images(dataset)->load(1).pixels, ElementsAre(3, 4));
  EXPECT_THAT(open_images(dataset)->load(2).pixels, ElementsAre(5, 6));
  std::swap(arrays["train_images.npy"], arrays["test_images.npy"]);
  const fs::path swapped = scratch.write("b.npz", archive_of("zip", arrays));
  EXPECT_THAT([&] { open_images(open_dataset(swapped.string())); },
              refuses("train_images.npy has 1 rows"));
}

TEST(Captions, TellLettersBeyondAsciiApart) {
  const auto drawn = [](const char* text) {
    Image image(120, kCharacterHeight, 1, 255);
    draw_text(image, 0, 0, text);
    return image;
  };
  EXPECT_NE(drawn("пол"), drawn("год"));
  EXPECT_THAT(wrap_text("größe пол", 1000), ElementsAre("größe пол"));
  EXPECT_THAT(wrap_text("größe пол", 60), ElementsAre("größe", "пол"));
  EXPECT_THAT(wrap_text("\U0010fffd", 1000), ElementsAre("\\u10fffd"));
}

}  // namespace
}  // namespace causalgan
