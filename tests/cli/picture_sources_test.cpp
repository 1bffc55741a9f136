#include "causalgan/core/file_tree.h"
#include "causalgan/core/random.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/image.h"
#include "cli/program.h"
#include "support/archives.h"
#include "support/formats.h"

namespace causalgan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::string_literals;

using DicomTags = std::map<std::uint32_t, std::string>;

std::string dicom_element(std::uint32_t tag, std::string value) {
  if (value.size() % 2 == 1) value += ' ';
  return little_endian(tag >> 16U, 2) + little_endian(tag, 2) + little_endian(value.size(), 4) +
         value;
}

std::string words_of(const std::vector<int>& numbers) {
  std::string bytes;
  for (const int number : numbers) bytes += little_endian(number, 2);
  return bytes;
}

/// A DICOM file of one row of 12-bit values, in the implicit little-endian syntax.
std::string scan_file(const std::vector<int>& values, DicomTags tags) {
  tags.insert({{0x28'0002, words_of({1})},
               {0x28'0004, "MONOCHROME2"},
               {0x28'0010, words_of({1})},
               {0x28'0011, little_endian(values.size(), 2)},
               {0x28'0100, words_of({16})},
               {0x28'0101, words_of({12})},
               {0x28'0102, words_of({11})},
               {0x28'0103, words_of({0})},
               {0x7fe0'0010, words_of(values)}});
  std::string file = std::string(128, '\0') + "DICM\2\0\0\0UL\4\0\x1a\0\0\0\2\0\x10\0UI\x12\0"s +
                     "1.2.840.10008.1.2\0"s;
  for (const auto& [tag, value] : tags) file += dicom_element(tag, value);
  return file;
}

std::string noisy_png(int seed, int width = 16, int height = 16, int channels = 1) {
  Image image(width, height, channels);
  Random random(seed);
  for (std::uint8_t& shade : image.pixels) shade = 60 + random.bits() % 128;
  return encode_png(image);
}

class PictureSources : public ProgramTest {
 protected:
  static constexpr const char* kTrain = "train --graph label.txt --data set ";

  PictureSources() { scratch.write("label.txt", "label"); }

  /// Writes the files 0, 1 and so on into set/, with a table that has the column `label`.
  void write_set(int rows, const std::string& extension,
                 const std::function<std::string(int)>& content) const {
    std::string table = "file_name,label\n";
    for (int i = 0; i < rows; ++i) {
      scratch.write(fmt::format("set/{}{}", i, extension), content(i));
      table += fmt::format("{}{},{}\n", i, extension, i % 2);
    }
    scratch.write("set/labels.csv", table);
  }

  nlohmann::json planned(const std::string& flags = "") const {
    return nlohmann::json::parse(succeed(kTrain + flags + " --dry-run --json"));
  }

  std::string told(const std::string& flags = "") const {
    const Outcome outcome = run(kTrain + flags + " --dry-run");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out + outcome.err;
  }

  /// Returns the pixels of all images as training would see them.
  std::string packed(const std::string& arguments = "set") const {
    const auto result = nlohmann::json::parse(succeed("data pack --json " + arguments));
    std::size_t size = 1;
    for (const char* key : {"images", "image_size", "image_height", "channels"})
      size *= result[key].get<std::size_t>();
    return file(result["pack"]).substr(128, size);
  }

  static int shade_at(const std::string& pixels, int image, int place = 0) {
    return static_cast<std::uint8_t>(pixels.at(256 * image + place));
  }
};

TEST_F(PictureSources, EqualTissueHasOneShadeWhateverEachScansWindow) {
  const auto scan = [](int i, const char* modality) {
    std::vector<int> values(16, 1100);
    values.back() = 200 * i;
    return scan_file(values, {{0x08'0060, modality},
                              {0x28'1050, std::array{"50", "-500", "400"}[i % 3]},
                              {0x28'1051, std::array{"300", "1000", "1202"}[i % 3]},
                              {0x28'1052, "-1000"},
                              {0x28'1053, "1"}});
  };
  write_set(6, ".dcm", [&](int i) { return scan(i, "CT"); });
  const std::string pixels = packed("set --fit stretch");
  // The windows span -1000 to 1000 together, where 100 lies at 55%.
  for (int i = 0; i < 6; ++i) EXPECT_EQ(shade_at(pixels, i), 140);
  EXPECT_THAT(told(), HasSubstr("-1000 is black and 1000 is white, in Hounsfield units"));
  write_set(6, ".dcm", [&](int i) { return scan(i, "DX"); });
  EXPECT_THAT(told(), HasSubstr("6 DICOM pictures without common units"));
}

TEST_F(PictureSources, GreyPicturesSavedAsRgbAreGrey) {
  const auto as_rgb = [](int i) {
    const Image grey = decode_image(noisy_png(i));
    Image rgb(grey.width, grey.height, 3);
    for (std::size_t p = 0; p < rgb.pixels.size(); ++p) rgb.pixels[p] = grey.pixels[p / 3];
    return rgb;
  };
  write_set(6, ".png", [](int i) { return noisy_png(i); });
  const std::string clean = packed();
  write_set(6, ".png", [&](int i) { return encode_png(as_rgb(i)); });
  EXPECT_EQ(packed(), clean);
  Image marked = as_rgb(5);
  ++marked.pixels.back();
  scratch.write("set/5.png", encode_png(marked));
  EXPECT_EQ(packed().size(), 3 * clean.size());
}

TEST_F(PictureSources, DicomPaddingInversionAndSignedTablesFollowTheStandard) {
  const auto shades = [](const DicomTags& tags, const Window& window = {}) {
    return decode_image(scan_file({4095, 100, 151, 355}, tags), window).pixels;
  };
  const std::pair<const std::uint32_t, std::string> padding = {0x28'0120, words_of({4095})};
  const std::pair<const std::uint32_t, std::string> inverse = {0x2050'0020, "INVERSE"};
  EXPECT_THAT(shades({padding}), ElementsAre(0, 0, 51, 255));
  EXPECT_THAT(shades({padding, {0x28'0121, words_of({300})}}), ElementsAre(0, 0, 255, 0));
  EXPECT_THAT(shades({padding, inverse}), ElementsAre(0, 255, 204, 0));
  EXPECT_EQ(shades({padding, inverse, {0x28'0004, "MONOCHROME1"}}), shades({padding, inverse}));
  EXPECT_EQ(shades({padding, inverse}, {.reads_as_meant = false}), shades({}));

  // The rescale could give negative values, though it gives 0 to 3 here, so the table starts at -2.
  const std::string table =
      dicom_element(0xfffe'e000, dicom_element(0x28'3002, words_of({6, -2, 8})) +
                                     dicom_element(0x28'3006, words_of({0, 10, 20, 30, 40, 50})));
  EXPECT_THAT(decode_image(scan_file({100, 101, 102, 103},
                                     {{0x28'1052, "-100"}, {0x28'1053, "1"}, {0x28'3010, table}}))
                  .pixels,
              ElementsAre(20, 30, 40, 50));
}

TEST_F(PictureSources, TheRunKeepsItsScaleForLaterPictures) {
  const auto deep = [](int shade, int corner) {
    std::vector<int> values(256, shade);
    values.back() = corner;
    return npy_file("<u2", "(16, 16)", words_of(values));
  };
  write_set(12, ".npy", [&](int i) { return deep(512, 600 + 30 * i); });
  EXPECT_EQ(shade_at(packed(), 0), 128);
  succeed(kTrain + "--width 2 --steps 1 --replicates 0 --out r"s);
  EXPECT_EQ(json_file("r/run.json")["options"]["window"],
            (nlohmann::json{{"low", 0}, {"high", 1023}, {"scope", "whole"}}));
  succeed("train --resume --out r --steps 2 --editor-steps 1 --editor-width 2");
  scratch.write("later/a.npy", deep(256, 300));
  scratch.write("later/labels.csv", "file_name,label\na.npy,0\n");
  succeed("counterfactual r --data later --do label=1 --out edits/");
  EXPECT_EQ(decode_image(file("edits/000000-original.png")).pixels.front(), 64);

  expect_refusal(kTrain + "--dp-epsilon 3 --node label:binary --dry-run"s, "--window 0,4095");
  scratch.write("set/3.npy", deep(512, 60'000));
  expect_refusal(kTrain + "--dry-run"s, "nearly black");
  EXPECT_EQ(shade_at(packed("set --window 0,65535"), 0), 2);
}

TEST_F(PictureSources, NothingIsCutOffByDefault) {
  write_set(6, ".png", [](int i) { return noisy_png(i, 40, 120); });
  nlohmann::json options = planned()["options"];
  EXPECT_EQ(options["gan"]["image_size"], 21);
  EXPECT_EQ(options["gan"]["image_height"], 64);
  EXPECT_EQ(options["fit"], "stretch");
  for (const char* flags :
       {"--model dcgan", "--image-size 32", "--dp-epsilon 3 --node label:binary"})
    EXPECT_EQ(planned(flags)["options"]["fit"], "pad") << flags;
  EXPECT_EQ(planned("--fit crop")["options"]["gan"]["image_size"], 40);
  scratch.write("set/2.png", noisy_png(2, 120, 40));
  EXPECT_EQ(planned()["options"]["fit"], "pad");
}

TEST_F(PictureSources, OnePictureInColourMakesTheRunColourAlsoAfterASavedSurvey) {
  write_set(300, ".png", [](int i) { return noisy_png(i); });
  EXPECT_EQ(packed().size(), 300 * 256);
  scratch.write("set/151.png", noisy_png(151, 16, 16, 3));
  for (int time = 0; time < 2; ++time) EXPECT_EQ(packed().size(), 300 * 256 * 3);
}

TEST_F(PictureSources, BlankPicturesStopTheRunUnlessAFlagSettlesThem) {
  write_set(10, ".png",
            [](int i) { return i % 5 == 3 ? encode_png(Image(90, 20, 3, 255)) : noisy_png(i); });
  expect_refusal(kTrain + "--dry-run"s,
                 "2 of 10 pictures are blank, as placeholders are: 3.png, 8.png");
  const nlohmann::json plan = planned("--skip-bad-images");
  EXPECT_EQ(plan["data"]["rows"], 8);
  EXPECT_EQ(plan["options"]["gan"]["channels"], 1);
  EXPECT_EQ(planned("--keep-all-pictures")["data"]["rows"], 10);
}

TEST_F(PictureSources, MasksAreKnownByTheirPathsAndTheirShades) {
  Image mask(16, 16, 1);
  for (int i = 0; i < 8; ++i) {
    const char* label = i % 2 == 0 ? "benign" : "malignant";
    mask.pixels[i] = 255;
    scratch.write(fmt::format("set/{}/scans/p ({}).png", label, i), noisy_png(i));
    scratch.write(fmt::format("set/{}/scans/p ({})_turned.png", label, i), noisy_png(100 + i));
    scratch.write(fmt::format("set/{}/scans/p ({})_outline_1.png", label, i), encode_png(mask));
    scratch.write(fmt::format("set/{}/truth/p ({}).png", label, i), encode_png(mask));
  }
  EXPECT_EQ(planned()["data"]["rows"], 16);
  EXPECT_THAT(told(), HasSubstr("left out 16 masks"));
  EXPECT_EQ(planned("--keep-all-pictures")["data"]["rows"], 32);
  expect_refusal(kTrain + "--dp-epsilon 3 --node label:categorical:benign,malignant --dry-run"s,
                 "masks beside their pictures");
}

TEST_F(PictureSources, CopiesOfAPictureLieOnOneSide) {
  write_set(60, ".png", [](int i) { return noisy_png(i % 20); });
  EXPECT_THAT(told(), HasSubstr("40 rows repeat an earlier row's picture, as 20.png does 0.png"));
  succeed(kTrain + "--holdout 0.3 --width 2 --steps 1 --replicates 0 --out r"s);
  std::map<int, int> held;
  for (const std::string& name : split(trim(file("r/held_out.txt")), '\n'))
    ++held[std::stoi(name) % 20];
  EXPECT_THAT(held, testing::Each(testing::Pair(testing::_, 3)));
  EXPECT_THAT(held.size(), testing::AllOf(testing::Ge(2), testing::Le(10)));
  succeed("train --resume --out r --steps 2");

  scratch.write("set/test_list.txt", "41.png\n42.png\n");
  const nlohmann::json data = planned()["data"];
  EXPECT_EQ(data["rows"], 54);
  EXPECT_EQ(data["held_out_rows"], 6);
}

TEST_F(PictureSources, PicturesThatAnotherTableNamesNeverTrain) {
  write_set(10, ".png", [](int i) { return noisy_png(i); });
  fs::rename(scratch / "set/labels.csv", scratch / "set/train.csv");
  for (int i = 10; i < 18; ++i) scratch.write(fmt::format("set/{}.png", i), noisy_png(i));
  scratch.write("set/test.csv", "file_name,label\n10.png,0\n11.png,1\n");
  scratch.write("set/sample_submission.csv", "id,target\n12,0\n13,0\n14,0\n");
  scratch.write("set/val.txt", "15.png\n");
  EXPECT_EQ(planned("--missing model")["data"]["rows"], 12);
}

TEST_F(PictureSources, CelebasValidationAndTestRowsAreHeldOutWithOrWithoutLabels) {
  std::string table = "label\n";
  std::string partition;
  for (int i = 0; i < 14; ++i) {
    scratch.write(fmt::format("set/img_align_celeba/{}.png", i), noisy_png(i));
    if (i < 12) table += fmt::format("{}.png {}\n", i, 2 * (i % 2) - 1);
    partition += fmt::format("{}.png {}\n", i, i < 8 ? 0 : 1 + i % 2);
  }
  scratch.write("set/list_attr_celeba.txt", table);
  scratch.write("set/list_eval_partition.txt", partition);
  succeed(kTrain + "--crop 0 --missing model --width 2 --steps 1 --replicates 0 --out r"s);
  EXPECT_EQ(json_file("r/run.json")["data"]["rows"], 8);
  EXPECT_EQ(file("r/held_out.txt"), "10.png\n11.png\n8.png\n9.png\n");
}

TEST_F(PictureSources, AFourthChannelIsAnAlphaOnlyIfTheUserSaysSo) {
  write_set(4, ".npy", [](int i) {
    std::string data;
    for (int p = 0; p < 256; ++p)
      data += {'\x10', static_cast<char>(0x20 + p % 7 + i), '\x30', '\0'};
    return npy_file("|u1", "(16, 16, 4)", data);
  });
  expect_refusal(kTrain + "--dry-run"s, "--array-channels 0,1,2");
  EXPECT_EQ(packed("set --array-channels 2,0,1").substr(0, 3), "\x30\x10\x20");
  EXPECT_EQ(packed("set --array-channels 1").substr(0, 3), R"( !")");
  EXPECT_EQ(packed("set --array-channels rgba").substr(0, 3), "\xff\xff\xff");
  expect_refusal(kTrain + "--array-channels 4 --dry-run"s, "none above 3");
  expect_refusal(kTrain + "--array-channels 0,1"s, "one or three");
}

TEST_F(PictureSources, AGzippedTableIsReadAndADamagedOneIsRefused) {
  // The file has two streams, as bgzip writes them.
  shell(
      "mkdir set; (head -9 data/metadata.csv | gzip; tail -n +10 data/metadata.csv | gzip) "
      ">set/t.csv.gz");
  const std::string pretrain = "pretrain --graph graph.dot --dry-run --json --data ";
  EXPECT_EQ(nlohmann::json::parse(succeed(pretrain + "set"))["data"],
            nlohmann::json::parse(succeed(pretrain + "data"))["data"]);
  scratch.write("cut.csv.gz", file("set/t.csv.gz").substr(0, 200));
  expect_refusal(pretrain + "cut.csv.gz", "cut short");
}

TEST_F(PictureSources, AnArchiveGivesWhatItsFolderGives) {
  write_set(6, ".png", [](int i) { return noisy_png(i); });
  std::map<std::string, std::string> files = {{"__MACOSX/größe/._0.png", "junk"}};
  for (const fs::path& path : files_in(scratch / "set"))
    files["./größe/" + path.filename().string()] = read_file(path);
  const nlohmann::json plan = planned();
  const std::string pixels = packed();
  for (const std::string format : {"zip", "tar", "tar.gz"}) {
    scratch.write("a." + format, archive_of(format, files));
    EXPECT_TRUE(packed("a." + format) == pixels) << format;
    const std::string train = "train --graph label.txt --dry-run --json --data ";
    EXPECT_EQ(nlohmann::json::parse(succeed(fmt::format("{}a.{}", train, format)))["data"],
              plan["data"]);
    scratch.write("cut." + format, file("a." + format).substr(0, 700));
    expect_refusal(fmt::format("{}cut.{}", train, format), "cut short");
  }
  fs::rename(scratch / "set/labels.csv", scratch / "labels.csv");
  EXPECT_TRUE(packed("labels.csv --images a.zip") == pixels);
}

TEST_F(PictureSources, HuggingFacesShardsAreOneTableWithItsSplitAndItsPictures) {
  fs::create_directory(scratch / "set");
  fs::copy(CAUSALGAN_SOURCE "/tests/data/shards", scratch / "set/data");
  succeed(kTrain + "--width 2 --steps 1 --replicates 0 --editor-steps 1 --editor-width 2 --out r"s);
  const nlohmann::json record = json_file("r/run.json");
  EXPECT_EQ(record["data"]["rows"], 12);
  EXPECT_EQ(record["data"]["held_out_rows"], 4);
  EXPECT_EQ(record["nodes"][0]["levels"], (nlohmann::json{"cat", "dog"}));
  const std::string pixels = packed("set --threads 3");
  for (int i = 0; i < 16; ++i) EXPECT_EQ(shade_at(pixels, i, 1), 10 * i);

  const std::string first = "set/data/train-00000-of-00002.parquet";
  succeed(fmt::format("counterfactual r --data {} --do label=dog -n 2 --out edits/", first));
  scratch.write("columns.txt", "digraph { \"pet.weight\"; seen; tags }");
  const auto plan =
      nlohmann::json::parse(succeed("pretrain --graph columns.txt --missing drop --node "
                                    "seen:categorical --dry-run --json --data " +
                                    first));
  EXPECT_EQ(plan["data"]["rows"], 3);
  EXPECT_THAT(plan["nodes"].dump(), testing::AllOf(HasSubstr("2020-01-03"), HasSubstr("a|b")));
  scratch.write(first, file(first).substr(0, 900));
  expect_refusal(kTrain + "--dry-run"s, "00000-of-00002.parquet: it is damaged");
}

TEST_F(PictureSources, AnNpzIsRefusedByTheSizesThatItStates) {
  std::map<std::string, std::string> arrays;
  for (const char* part : {"train", "val", "test"}) {
    for (const char* name : {"{}_images.npy", "x_{}.npy"})
      arrays[fmt::format(fmt::runtime(name), part)] = npy_file("|u1", "(2, 1, 1)", "ab");
  }
  arrays["train_labels.npy"] = npy_file("|u1", "(2,)", "\0\1"s);
  std::string zip = archive_of("zip", arrays);
  for (std::size_t at = 0; (at = zip.find("PK\1\2", at + 1)) != std::string::npos;) {
    if (zip.compare(at + 46, 12, "train_labels") != 0)
      zip.replace(at + 24, 4, little_endian(3'500'000'000, 4));
  }
  scratch.write("set/a.npz", zip);
  expect_refusal(kTrain + "--dry-run"s, "it unpacks to");
}

TEST_F(PictureSources, AFolderIsReadFromTheDiskOnce) {
  const FolderMemory memory;
  EXPECT_EQ(list_files(scratch.path()).paths.size(), 43);
  scratch.write("data/new.png", "");
  EXPECT_EQ(all_files(scratch / "data/.").size(), 41);
}

TEST_F(PictureSources, AKilledProcessesTemporaryFolderGoesAndALiveOnesStays) {
  const Outcome outcome = shell(R"(mkdir tmp; mkfifo in; export TMPDIR=$PWD/tmp
$P serve <in >ready & exec 3>in
for i in $(seq 600); do [ -s ready ] || sleep 0.1; done
$P --version >/dev/null; ls tmp | wc -l
kill -9 $!; wait; ls tmp | wc -l
$P --version >/dev/null; ls tmp | wc -l)");
  EXPECT_EQ(outcome.out, "1\n1\n0\n") << outcome.err;
}

}  // namespace
}  // namespace causalgan
