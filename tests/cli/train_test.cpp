#include "causalgan/core/text.h"
#include "causalgan/data/images/image.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using Train = ProgramTest;
using testing::HasSubstr;

TEST_F(Train, TheDemoNeedsNoInputAndEndsWithAGridAndAdvice) {
  const Outcome outcome = run("train --steps 2 --controller-steps 300 --width 2");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("causalgan sample runs/001 --do Mustache=1"));
  EXPECT_THAT(outcome.err, HasSubstr("image step 2/2"));
  EXPECT_EQ(outcome.err.find_first_of("\r\x1b"), std::string::npos);
  EXPECT_GT(decode_image(file("runs/001/samples/do_vs_given.png")).width, 16 * 64);
  EXPECT_THAT(succeed("pretrain --steps 1"), HasSubstr("Finished runs/002"));
}

TEST_F(Train, RecordsTheRunAndItsMetrics) {
  const auto result = nlohmann::json::parse(train("--out r --epochs 2 --log-every 4 --json"));
  EXPECT_EQ(result["finished"], true);
  const nlohmann::json record = json_file("r/run.json");
  EXPECT_EQ(record["format_version"], 3);
  EXPECT_EQ(record["graph"]["edges"], nlohmann::json::parse(R"([["bright", "shade"]])"));
  EXPECT_EQ(record["nodes"][1]["kind"], "continuous");
  EXPECT_EQ(record["nodes"][2]["levels"], nlohmann::json({"L,XL", "M", "S"}));
  EXPECT_EQ(record["options"]["gan"]["image_size"], 16);
  EXPECT_EQ(record["options"]["gan"]["channels"], 1);

  std::vector<std::pair<int, int>> seen;
  for (const nlohmann::json& line : metrics("r", "image"))
    seen.emplace_back(line["step"], line["rows_seen"]);
  EXPECT_EQ(seen, (std::vector<std::pair<int, int>>{{1, 16}, {4, 56}, {6, 80}}));
}

TEST_F(Train, FirstLoggedLossesDoNotDependOnTowersOrMicrobatches) {
  scratch.write("graph.dot", "digraph { bright }");
  const std::string adversarial = "--controller-loss wgan-gp --critic-updates 0 ";
  train(adversarial + "--out one --steps 1 --batch-size 128 --towers 1");
  for (const auto& [towers, microbatches] : {std::pair(2, 250), {3, 7}, {8, 1}}) {
    const std::string out = fmt::format("towers{}", towers);
    // One SCM step, and the first run's SCM, so that both stages start alike.
    const std::string flags =
        fmt::format("--data data --steps 1 --batch-size 128 --towers {} --microbatches {}", towers,
                    microbatches);
    succeed(fmt::format("pretrain --graph graph.dot --out {}/controller {}{}", out, adversarial,
                        flags));
    succeed(fmt::format("train --controller one --width 2 --out {}/image {}", out, flags));
    for (const std::string stage : {"controller", "image"}) {
      const nlohmann::json expected = metrics("one", stage).front()["loss"];
      const nlohmann::json actual =
          metrics(fmt::format("{}/{}", out, stage), stage).front()["loss"];
      ASSERT_GE(expected.size(), 2);
      for (const auto& [name, value] : expected.items()) {
        EXPECT_NEAR(actual[name].get<double>(), value.get<double>(),
                    1e-5 * std::abs(value.get<double>()))
            << name;
      }
    }
  }
}

TEST_F(Train, FiveRowsTrainWithFewWarningsAndZeroRowsAreAnError) {
  shell("head -n 6 data/metadata.csv > data/five.csv; head -n 1 data/metadata.csv > data/none.csv");
  const std::string five =
      "train --graph graph.dot --data data/five.csv --width 2 --batch-size 64 ";
  const Outcome outcome = run(five + "--out a --controller-steps 3 --steps 3");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(split(outcome.err, '\n'), testing::Contains(HasSubstr("warning")).Times(2));
  EXPECT_THAT(outcome.err, HasSubstr("35 pictures in"));
  EXPECT_THAT(outcome.err, HasSubstr("5 rows, fewer than a batch of 64"));
  EXPECT_EQ(metrics("a", "image").back()["rows_seen"], 15);

  succeed(five + "--out c --controller-steps 3 --steps 1");
  EXPECT_NE(file("a/generator.safetensors"), file("c/generator.safetensors"));
  expect_refusal("pretrain --graph graph.dot --data data/none.csv", "0 rows");
}

TEST_F(Train, LearnsToDrawTheLabelThatIsAskedFor) {
  scratch.write("bright.dot", "digraph { bright }");
  train("--graph bright.dot --out r --controller-steps 200 --steps 300 --width 4 --threads 1");
  const auto brightness = [&](const std::string& value) {
    succeed(fmt::format("sample r -n 8 --do bright={0} --out {0}/", value));
    double sum = 0;
    for (int i = 0; i < 8; ++i) {
      for (const int pixel : decode_image(file(fmt::format("{}/{:06}.png", value, i))).pixels)
        sum += pixel;
    }
    return sum / (8 * 16 * 16);
  };
  EXPECT_GT(brightness("1"), brightness("0") + 60);  // 150 apart in the data
}

TEST_F(Train, ABadImageStopsTheRunBeforeItHasAFolder) {
  scratch.write("data/7.png", "");
  expect_refusal(std::string(kQuick) + " --out r", "7.png: an empty file");
  EXPECT_FALSE(fs::exists(scratch / "r"));
}

TEST_F(Train, ABorrowedScmIsKeptAsItIs) {
  succeed("pretrain --graph graph.dot --data data --steps 5 --node-width 5 --out labels");
  succeed("train --controller labels --data data --steps 1 --width 2 --out r");
  EXPECT_EQ(file("r/controller.safetensors"), file("labels/controller.safetensors"));
  EXPECT_THAT(metrics("r", "controller"), testing::IsEmpty());
  expect_refusal("train --controller labels --graph big_causal_graph --data data", "another graph");
  fs::remove_all(scratch / "labels");
  succeed("train --resume --out r --steps 2");
  EXPECT_EQ(metrics("r", "image").back()["step"], 2);
}

TEST_F(Train, DivergenceExitsWith1AndSavesNothingBroken) {
  const Outcome outcome = run("pretrain --controller-loss wgan-gp --critic-rate 1e12 --out r");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("diverged"));
  EXPECT_FALSE(fs::exists(scratch / "r/controller.safetensors"));
}

}  // namespace
}  // namespace causalgan
