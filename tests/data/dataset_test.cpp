#include "causalgan/data/dataset.h"

#include <zlib.h>

#include <numeric>

#include "causalgan/data/holdout.h"
#include "causalgan/data/images/packed_images.h"
#include "support/files.h"

namespace causalgan {
namespace {

class DatasetTest : public testing::Test {
 protected:
  void add_image(const std::string& name, std::uint8_t shade) const {
    scratch.write("data/" + name, encode_png(Image(8, 8, 1, shade)));
  }

  /// The shade of each packed image.
  std::vector<int> shades() const {
    const auto source = open_images(open_dataset(scratch / "data"));
    PackedImages packed(*source, {4, 1}, scratch / "cache", 3);
    std::vector<std::int64_t> rows(source->rows());
    std::iota(rows.begin(), rows.end(), 0);
    packed.select(rows);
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

TEST_F(DatasetTest, LooksIntoTheFolderThatAnArchiveWrappedItIn) {
  scratch.write("data/faces.zip", "");
  scratch.write("data/faces/metadata.csv", "file_name\nold\\a.png\n");
  add_image("faces/old/a.png", 4);
  EXPECT_EQ(shades(), std::vector{4});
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

TEST_F(DatasetTest, ListsBadImagesAlsoFromThePackUntilTheyAreMended) {
  scratch.write("data/metadata.csv", "file_name\ngone.png\ngood.png\nbad.png\n");
  add_image("good.png", 1);
  scratch.write("data/bad.png", "text");
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT([&] { shades(); }, refuses("2 of 3 images", "gone.png", "bad.png: neither"));
  }
  add_image("gone.png", 2);
  add_image("bad.png", 3);
  EXPECT_EQ(shades(), (std::vector{2, 1, 3}));
}

TEST_F(DatasetTest, RefusesAPackThatCannotFitBeforeDecoding) {
  scratch.write("data/metadata.csv", "file_name\na.png\n");
  add_image("a.png", 1);
  const auto source = open_images(open_dataset(scratch / "data"));
  EXPECT_THAT([&] { PackedImages(*source, {1 << 28, 3}, scratch / "cache", 1); },
              testing::ThrowsMessage<RunError>(testing::HasSubstr("--cache-dir")));
}

TEST_F(DatasetTest, ReadsAFolderForEachClassAndWritesNothingThere) {
  for (const char* name :
       {"train/dog, big/1.PNG", "train/cat/2.png", "train/cat/._2.png", "test/cat/3.png"}) {
    add_image(name, name[6]);
  }
  const auto count_files = [&] {
    return std::distance(fs::recursive_directory_iterator(scratch / "data"), {});
  };
  const auto before = count_files();
  EXPECT_EQ(shades(), (std::vector<int>{'c', 'd'}));
  EXPECT_EQ(open_dataset(scratch / "data").table.read("label").cell(1), "dog, big");
  EXPECT_EQ(count_files(), before);
}

TEST_F(DatasetTest, ReadsIdxFilesWithASideTable) {
  using namespace std::string_literals;
  const std::string images = "\0\0\x08\x03\0\0\0\x02\0\0\0\x01\0\0\0\x02"s + "\x07\x07\x09\x09";
  scratch.write("data/t10k-images-idx3-ubyte", "unused");
  scratch.write("data/train-labels-idx1-ubyte", "\0\0\x08\x01\0\0\0\x02\x05\x03"s);
  gzFile packed = gzopen((scratch / "data/train-images-idx3-ubyte.gz").c_str(), "wb");
  gzwrite(packed, images.data(), images.size());
  gzclose(packed);
  scratch.write("data/train-morpho.csv", "index;width\n0;1,5\n1;2,5\n");
  EXPECT_EQ(shades(), (std::vector{7, 9}));
  const Dataset dataset = open_dataset(scratch / "data");
  EXPECT_EQ(dataset.table.read("label").cell(1), "3");
  EXPECT_EQ(dataset.table.read("width").cell(1), "2,5");
  EXPECT_EQ(open_images(dataset)->load(0).width, 2);

  scratch.write("data/train-images-idx3-ubyte.gz", images.substr(0, 19));
  EXPECT_THAT([&] { shades(); }, refuses("cut short"));
  scratch.write("data/train-morpho.csv", "index,width\n1,2\n0,1\n");
  EXPECT_THAT([&] { shades(); }, refuses("Sort it by index"));
  scratch.write("data/train-morpho.csv", "index,width\n0,1\n");
  EXPECT_THAT([&] { shades(); }, refuses("has 1 rows", "has 2"));
}

TEST_F(DatasetTest, HoldsOutWholeGroupsOrWhatThePartitionSays) {
  std::string table = "person\n";
  std::string partition;
  for (int r = 0; r < 100; ++r) {
    table += fmt::format("{}.jpg p{}\n", r, r % 20);
    partition += fmt::format("{}.jpg {}\n", r, r < 97 ? 0 : r - 96);
  }
  scratch.write("data/list_attr_celeba.txt", table);
  scratch.write("data/list_eval_partition.txt", partition);
  const Dataset dataset = open_dataset(scratch / "data");
  const auto count = [&](std::optional<double> share, const char* group) {
    return std::ranges::count(held_out_rows(dataset, 100, share, group), true);
  };
  EXPECT_EQ(count(std::nullopt, ""), 3);
  EXPECT_EQ(count(std::nullopt, "person"), 15);
  EXPECT_EQ(count(0, ""), 0);
  EXPECT_EQ(count(0.18, ""), 18);
  EXPECT_EQ(count(0.18, "person"), 20);
  const std::vector<bool> held = held_out_rows(dataset, 100, 0.18, "person");
  for (int r = 20; r < 100; ++r) EXPECT_EQ(held[r], held[r - 20]);
  EXPECT_THAT([&] { count(0.99, "person"); }, refuses("0 rows"));
}

TEST_F(DatasetTest, SaysWhatAFolderLacks) {
  EXPECT_THAT([&] { shades(); }, refuses("does not exist"));
  add_image("a.png", 1);
  EXPECT_THAT([&] { shades(); }, refuses("no label table"));
  scratch.write("data/one.csv", "x,y\n1,2\n");
  EXPECT_THAT([&] { shades(); }, refuses("names no images", "pretrain"));
  scratch.write("data/one.csv", "x,y\nb.png,2\n");
  EXPECT_THAT([&] { shades(); }, refuses("(b.png) are not in"));
  scratch.write("data/two.csv", "x,y\na.png,2\n");
  EXPECT_THAT([&] { shades(); }, refuses("one.csv, two.csv"));
}

}  // namespace
}  // namespace causalgan
