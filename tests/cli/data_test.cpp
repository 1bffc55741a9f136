#include "causalgan/data/images/image.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

class DataCommand : public ProgramTest {
 protected:
  nlohmann::json plan(const std::string& flags) const {
    return nlohmann::json::parse(train("--dry-run --json " + flags));
  }
};

TEST_F(DataCommand, TheDemoFolderIsAValidDatasetAndTrainingUsesItsPack) {
  succeed("data demo faces -n 12");
  expect_refusal("data demo faces", "not an empty folder");
  EXPECT_THAT(succeed("data verify faces --graph big_causal_graph"),
              HasSubstr("12 rows, 12 good images"));
  EXPECT_EQ(nlohmann::json::parse(succeed("data pack faces --image-size 16 --json"))["images"], 12);
  const Outcome outcome =
      run(kQuick + std::string(" --graph big_causal_graph --data faces --image-size 16 --steps 1"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("using the packed images"));
  EXPECT_THAT(succeed("data list"), HasSubstr("non-commercial"));
}

TEST_F(DataCommand, VerifyListsEveryProblemWithARemedy) {
  fs::rename(scratch / "data/3.png", scratch / "data/stray.png");
  scratch.write("data/5.png", "text");
  scratch.write("data/metadata.csv", file("data/metadata.csv") + "7.png,1,,S\n");
  const Outcome outcome = run("data verify data --graph graph.dot");
  EXPECT_EQ(outcome.status, 1);
  for (const char* part :
       {"2 of 41 images missing or broken", "3.png: cannot read", "5.png: neither",
        "more than one row: 7.png", "without a row in data/metadata.csv: data/stray.png",
        "line 42: column \"shade\"", "--skip-bad-images", "4 problems"}) {
    EXPECT_THAT(outcome.out, HasSubstr(part));
  }
}

TEST_F(DataCommand, SkippingBadImagesTrainsAsIfTheirRowsWereGone) {
  scratch.write("data/5.png", "text");
  expect_refusal(kQuick + std::string(" --out stopped"), "--skip-bad-images:\n  5.png");
  EXPECT_FALSE(fs::exists(scratch / "stopped"));
  EXPECT_EQ(plan("--skip-bad-images")["data"]["rows"], 39);
  train("--skip-bad-images --steps 3 --out skipped");
  succeed("train --resume --out skipped --steps 4");
  ASSERT_EQ(shell("sed -i '/^5.png/d' data/metadata.csv").status, 0);
  train("--steps 3 --out removed");
  succeed("train --resume --out removed --steps 4");
  EXPECT_TRUE(file("skipped/generator.safetensors") == file("removed/generator.safetensors"));
}

TEST_F(DataCommand, HeldOutRowsAreCountedAndCannotChangeOnResume) {
  train("--holdout 0.25 --steps 1 --out run");
  EXPECT_EQ(json_file("run/run.json")["data"]["rows"], 30);
  EXPECT_EQ(json_file("run/run.json")["data"]["held_out_rows"], 10);
  expect_refusal("train --resume --out run --holdout 0", "held-out rows was 10");
  EXPECT_EQ(plan("--holdout 0.1 --group-by bright")["data"]["held_out_rows"], 20);
  expect_refusal(kQuick + std::string(" --group-by brihgt"), "Did you mean \"bright\"?");
}

TEST_F(DataCommand, ADryRunShowsWhatTheNetworksSeeAndThePacksTrueSize) {
  const auto estimate = plan("--window 30,31 --preview seen.png")["estimated_bytes"];
  const Image sheet = decode_image(file("seen.png"));
  EXPECT_EQ(*sheet.at(20, 50), 0);     // shade 30
  EXPECT_EQ(*sheet.at(160, 50), 255);  // shade 32
  EXPECT_FALSE(fs::exists(scratch / "cache"));
  const std::string pack = nlohmann::json::parse(succeed("data pack data --json"))["pack"];
  EXPECT_EQ(estimate["cache"], fs::file_size(pack));
  expect_refusal("data pack data --window 9", "--window");
}

TEST_F(DataCommand, OnlyTheImageNodesParentsChangeTheImages) {
  scratch.write("image.txt", "bright -> shade\nsize -> X\n");
  train("--graph image.txt --image-node X --steps 2 --out run");
  const auto image = [&](const std::string& name, const std::string& actions) {
    succeed(fmt::format("sample run -n 1 {} --out {}/", actions, name));
    return file(name + "/000000.png");
  };
  const std::string first = image("a", "--do size=S --do bright=0");
  EXPECT_TRUE(first == image("b", "--do size=S --do bright=1"));
  EXPECT_FALSE(first == image("c", "--do size=M --do bright=0"));
  expect_refusal("graph show image.txt --image-node bright", "has no parents");
}

TEST_F(DataCommand, GraphShowWritesEveryFormat) {
  EXPECT_EQ(nlohmann::json::parse(succeed("graph show graph.dot --json")),
            nlohmann::json::parse(
                R"({"nodes": ["bright", "shade", "size"], "edges": [["bright", "shade"]]})"));
  succeed("graph show graph.dot --node shade:continuous:0,255 --out copy.dot");
  EXPECT_THAT(succeed("graph show copy.dot"),
              HasSubstr(R"(shade [kind=continuous, range="0,255"] <- bright)"));
  EXPECT_THAT(succeed("graph show graph.dot --format svg"), HasSubstr(">bright</text>"));
  EXPECT_THAT(succeed("graph list"), HasSubstr("9 nodes, 36 edges"));
  expect_refusal("graph show graph.dot --out graph.dot", "overwrite");
  expect_refusal("graph shwo", "not a command of graph");
  scratch.write("c.toml", "[graph.show]\nformat = \"dot\"\n");
  EXPECT_THAT(succeed("graph show graph.dot --config c.toml"), testing::StartsWith("digraph"));
}

}  // namespace
}  // namespace causalgan
