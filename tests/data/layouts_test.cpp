#include "causalgan/data/holdout.h"
#include "causalgan/data/images/packed_images.h"
#include "causalgan/data/leftovers.h"
#include "causalgan/data/tables/labels.h"
#include "causalgan/data/verify.h"
#include "causalgan/graph/parse_graph.h"
#include "support/files.h"
#include "support/formats.h"

namespace causalgan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Layouts : public testing::Test {
 protected:
  /// Writes images of the shades 1, 2, 3 and so on, counting on from earlier calls.
  void draw(std::initializer_list<const char*> names) {
    for (const char* name : names) scratch.write(name, encode_png(Image(2, 2, 1, ++drawn)));
  }
  Dataset open(const DataOptions& options = {}, const std::vector<std::string>& nodes = {}) const {
    Dataset dataset = open_dataset(scratch.path().string(), nodes, reading, options);
    settle_file_column(dataset, nodes);
    return dataset;
  }
  /// The shade of each row's image, or 0 if it is missing.
  std::vector<int> shades(const DataOptions& options = {}) const {
    std::vector<int> found;
    decode_all(*open_images(open(options)), {.size = 1, .channels = 1}, 1,
               [&](auto block) { found.assign(block.begin(), block.end()); });
    return found;
  }

  Scratch scratch;
  CapturedLog log;
  Reading reading = Reading::together;
  int drawn = 0;
};

TEST_F(Layouts, ImagesAreFoundByAnyEndOfTheirPaths) {
  draw({"part1/a.1.png", "part2/deep/B.PNG", "train/p1/view.png", "train/p2/view.png", "x/e.png"});
  scratch.write("t.csv",
                "file_name,y\na.1,0\nb.png,0\nSet/train/p1/view.png,0\np2/"
                "view,0\nC:\\me\\x\\e.png,0\ngone.png,0\n");
  fs::create_directory_symlink(scratch.path(), scratch / "part1/circle");
  EXPECT_THAT(shades(), ElementsAre(1, 2, 3, 4, 5, 0));
  reading = Reading::each_row_alone;
  EXPECT_THAT(shades(), ElementsAre(1, 2, 3, 4, 5, 0));
}

TEST_F(Layouts, AnAmbiguousMatchIsRefusedUntilAFlagSettlesIt) {
  draw({"scans/1.png", "scans/2.png", "masks/1.png", "masks/2.png"});
  scratch.write("t.csv", "row,id,y\n1,2,a\n2,1,b\n");
  EXPECT_THAT([&] { shades(); }, refuses("\"row\" and \"id\"", "--file-column"));
  EXPECT_THAT([&] { shades({.file_column = "id"}); }, refuses("masks/2.png or", "--images"));
  EXPECT_THAT(shades({.images = "scans", .file_column = "id"}), ElementsAre(2, 1));
  fs::copy(scratch / "scans", scratch / "masks",
           fs::copy_options::overwrite_existing | fs::copy_options::recursive);
  EXPECT_THAT(shades({.file_column = "id"}), ElementsAre(2, 1));
}

TEST_F(Layouts, NoOtherFileStandsInForAMissingImage) {
  draw({"images/a.png", "masks/a.png", "masks/b.png", "c.png"});
  scratch.write("t.csv", "file_name,y\na.png,0\nb.png,0\n");
  EXPECT_THAT(shades(), ElementsAre(1, 0));
  scratch.write("t.csv", "file_name,y\ntrain/c.png,0\ntest/c.png,0\n");
  EXPECT_THAT([&] { shades(); }, refuses("both lead to c.png"));
}

TEST_F(Layouts, ALabelFileWinsOverTheNamesOfFolders) {
  draw({"0/a.png", "1/b.png"});
  scratch.write("dataset.json", R"({"labels": [["1/b.png", 7], ["0/a.png", 8]]})");
  EXPECT_THAT(open().table.read("label").spellings, ElementsAre("7", "8"));
  EXPECT_THAT(shades(), ElementsAre(2, 1));
  scratch.write("metadata.jsonl", R"({"file_name": "0/a.png", "label": "cat"})");
  EXPECT_THAT(open().table.read("label").spellings, ElementsAre("cat"));
  EXPECT_THAT(open({.revision = 1}).table.read("label").spellings, ElementsAre("0", "1"));

  const Dataset dataset = open();
  const Leftovers left =
      find_leftovers(scratch.path().string(), dataset, open_images(dataset).get(), "");
  EXPECT_THAT(left.label_files, ElementsAre("dataset.json"));
  EXPECT_THAT(left.images, ElementsAre("1/b.png"));
}

TEST_F(Layouts, TablesInSubfoldersAreJoined) {
  draw({"north/1.png", "south/images/1.png"});
  scratch.write("north/labels.csv", "file,y\n1.png,a\n");
  scratch.write("south/metadata.jsonl", R"({"y": "b", "file_name": "1.png"})");
  EXPECT_THAT(shades(), ElementsAre(1, 2));
  EXPECT_THAT(open().table.read("y").spellings, ElementsAre("a", "b"));
  EXPECT_THAT(open().table.read("folder").spellings, ElementsAre("north", "south"));
}

TEST_F(Layouts, ClassFoldersMayNestAndMixFormatsAndNothingVanishes) {
  draw({"Training/bus/a.png", "Training/train/night/b.png", "Testing/bus/c.png"});
  scratch.write("Training/bus/d.npy", npy_file("|u1", "(1, 1)", "\x09"));
  scratch.write("Training/bus/e.gif", "GIF89a");
  EXPECT_THAT(shades(), ElementsAre(1, 9, 2));
  EXPECT_THAT(open().table.read("label").spellings, ElementsAre("bus", "train"));
  const Verdict verdict = verify_dataset(scratch.path().string(), nullptr, 1);
  ASSERT_EQ(verdict.problems.size(), 1);
  EXPECT_THAT(verdict.problems[0].what, HasSubstr("e.gif"));
  EXPECT_THAT(log.text, HasSubstr("Testing/bus/c.png"));
}

TEST_F(Layouts, TheGraphsColumnsChooseAmongTables) {
  scratch.write("boxes.csv", "id,x\n1,2\n");
  scratch.write("people.csv", "id,age\n1,30\n");
  EXPECT_THAT(open({}, {"age"}).table.source(), HasSubstr("people.csv"));
  EXPECT_THAT([&] { open({}, {"id"}); }, refuses("several tables"));
  EXPECT_THAT([&] { open({}, {"age", "x"}); }, refuses("--join"));
  EXPECT_TRUE(open({.joins = {"boxes.csv"}}, {"age", "x"}).table.has_column("x"));
}

TEST_F(Layouts, ASplitColumnHoldsOutWholeGroupsAndIsNeverGuessed) {
  scratch.write("t.csv", "who,part,flag\na,Train,1\nb,train,1\nb,val,0\nc,test,0\n");
  const auto held = [&](const char* split, const char* group_by) {
    return held_out_rows(open_dataset(scratch.path().string(), {}, reading, {.split = split}), 4,
                         std::nullopt, group_by);
  };
  EXPECT_THAT(held("part", ""), ElementsAre(false, false, true, true));
  EXPECT_THAT(held("part", "who"), ElementsAre(false, true, true, true));
  EXPECT_THAT([&] { held("flag", ""); }, refuses("unclear", "flag=A,B"));
  EXPECT_THAT(held("flag=1", ""), ElementsAre(false, false, true, true));
}

TEST_F(Layouts, ADamagedPackIsNeverTrainedOn) {
  draw({"a/1.png", "b/2.png"});
  const auto images = open_images(open());
  const Framing framing{.size = 64, .channels = 1};
  const Scratch cache;
  const fs::path path = PackedImages(*images, framing, cache.path(), 1).path();
  std::string bytes = read_file(path);
  bytes[5000] = 99;
  write_file_atomically(path, bytes);
  PackedImages pack(*images, framing, cache.path(), 1);
  EXPECT_THAT(log.text, HasSubstr("the earlier pack is damaged"));
  EXPECT_EQ(pack.image(1), Image(64, 64, 1, 2));

  fs::resize_file(path, 100);
  EXPECT_THROW(pack.image(1), RunError);
  pack.fall_back_on(*images);
  EXPECT_EQ(pack.image(1), Image(64, 64, 1, 2));
}

TEST(Levels, ThatAreEqualOnlyAsNumbersStayApart) {
  const auto read = [](const std::string& graph, const std::string& cells) {
    return read_labels(Table("x\n" + cells, "t.csv"), parse_graph(graph, "g"));
  };
  const CapturedLog log;
  const Labels codes = read("x", "01\n1\n001\n1.0\n0\n");
  EXPECT_THAT(codes.schema[0].levels, ElementsAre("0", "001", "01", "1"));
  EXPECT_THAT(codes.values, ElementsAre(2, 3, 1, 3, 0));
  EXPECT_THAT(log.text, HasSubstr("count as different levels"));
  EXPECT_THAT(read("x", "9007199254740993\n9007199254740992\n").values, ElementsAre(1, 0));
  EXPECT_THAT(read(R"(x [levels="EU,NA"])", "NA\nEU\n").values, ElementsAre(1, 0));
}

TEST(Header, IsNeverARowOfNumbersFurtherDown) {
  const std::vector<std::string> names = {"0", "1"};
  EXPECT_THAT(Table("a,b\n2,2\n0,1\n1,1\n", "t.csv", names).header(), ElementsAre("a", "b"));
  EXPECT_EQ(Table("0,1\n1,1\n0,1\n", "t.csv", names).lines().size(), 2);
}

}  // namespace
}  // namespace causalgan
