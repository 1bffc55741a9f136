#include "data/dataset.h"

#include "data/packed_images.h"
#include "support/files.h"

namespace causalgan {
namespace {

class DatasetTest : public testing::Test {
 protected:
  void add_image(const std::string& name, std::uint8_t shade) const {
    scratch.write("data/" + name, encode_png(Image(8, 8, 1, shade)));
  }

  /// The shade of each packed picture.
  std::vector<int> shades() const {
    const auto source = open_images(open_dataset(scratch / "data"));
    const PackedImages packed(*source, {4, 1}, scratch / "cache", 3);
    std::vector<int> found(source->rows());
    for (std::int64_t r = 0; r < source->rows(); ++r) found[r] = packed.row(r).back();
    return found;
  }

  Scratch scratch;
};

TEST_F(DatasetTest, FindsCelebasOfficialLayout) {
  scratch.write("data/Anno/list_attr_celeba.txt", "2\nMale\nb.jpg 1\na.jpg -1\n");
  add_image("Img/img_align_celeba/a.jpg", 1);
  add_image("Img/img_align_celeba/b.jpg", 2);
  EXPECT_EQ(open_dataset(scratch / "data").layout, Dataset::Layout::celeba);
  EXPECT_EQ(shades(), (std::vector{2, 1}));
}

TEST_F(DatasetTest, KeepsTheOrderOfManyRowsAcrossThreads) {
  std::string table = "x,photo\n";
  std::vector<int> expected;
  for (int r = 0; r < 2500; ++r)
    table += fmt::format("1,{}.png\n", expected.emplace_back(r * r % 7));
  for (int shade = 0; shade < 7; ++shade) add_image(fmt::format("images/{}.png", shade), shade);
  scratch.write("data/anything.csv", table);
  EXPECT_EQ(shades(), expected);
}

TEST_F(DatasetTest, ReusesThePackUntilItsSourceChanges) {
  scratch.write("data/metadata.csv", "file_name\na.png\nb.png\n");
  add_image("a.png", 1);
  add_image("b.png", 2);
  shades();
  const CapturedLog log;
  EXPECT_EQ(shades(), (std::vector{1, 2}));
  EXPECT_THAT(log.text, testing::StartsWith("using the packed images"));

  add_image("b.png", 3);
  fs::last_write_time(scratch / "data/b.png",
                      fs::file_time_type::clock::now() + std::chrono::seconds(2));
  EXPECT_EQ(shades(), (std::vector{1, 3}));
  scratch.write("data/metadata.csv", "file_name\nb.png\na.png\n");
  EXPECT_EQ(shades(), (std::vector{3, 1}));

  const fs::path pack = fs::directory_iterator(scratch / "cache")->path();
  const fs::path abandoned = scratch.write(pack.string() + ".1.partial", "");
  fs::last_write_time(abandoned, fs::file_time_type::clock::now() - std::chrono::hours(2));
  fs::resize_file(pack, fs::file_size(pack) - 1);
  EXPECT_EQ(shades(), (std::vector{3, 1}));
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch / "cache"), {}), 1);
}

TEST_F(DatasetTest, ListsBadImagesAndKeepsNoPack) {
  scratch.write("data/metadata.csv", "file_name\ngone.png\ngood.png\nbad.png\n");
  add_image("good.png", 1);
  scratch.write("data/bad.png", "text");
  EXPECT_THAT([&] { shades(); }, refuses("2 of 3 images", "gone.png", "bad.png: neither"));
  EXPECT_TRUE(fs::is_empty(scratch / "cache"));
}

TEST_F(DatasetTest, SaysWhatAFolderLacks) {
  EXPECT_THAT([&] { shades(); }, refuses("does not exist"));
  add_image("a.png", 1);
  EXPECT_THAT([&] { shades(); }, refuses("no label table"));
  scratch.write("data/one.csv", "x,y\n1,2\n");
  EXPECT_THAT([&] { shades(); }, refuses("names no images", "pretrain"));
  scratch.write("data/one.csv", "x,y\nb.png,2\n");
  EXPECT_THAT([&] { shades(); }, refuses("(b.png) are not in"));
  scratch.write("data/two.csv", "x,y\n1,2\n");
  EXPECT_THAT([&] { shades(); }, refuses("one.csv, two.csv"));
}

}  // namespace
}  // namespace causalgan
