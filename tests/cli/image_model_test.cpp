#include "causalgan/data/images/image.h"
#include "causalgan/engine/nn/safetensors.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using testing::HasSubstr;
using ImageTraining = ProgramTest;

TEST_F(ImageTraining, AFlagOfAnotherModelNeverSwitchesTheModel) {
  scratch.write("one.dot", "digraph { bright }");
  const auto model_with = [&](const std::string& flags) {
    return nlohmann::json::parse(succeed("train --graph one.dot --data data --dry-run --json " +
                                         flags))["options"]["gan"]["model"];
  };
  EXPECT_EQ(model_with(""), "modulated");
  EXPECT_EQ(model_with("--altered-share 0.2"), "modulated");
  EXPECT_EQ(model_with("--dp-epsilon 8"), "modulated");
  EXPECT_EQ(model_with("--model dcgan --anti-labeler-weight 2"), "dcgan");
  expect_refusal("train --anti-labeler-weight 2", "applies only to --model dcgan");
  expect_refusal("train --dp-epsilon 8 --anti-labeler-decay 2", "applies only to --model dcgan");
  expect_refusal("train --model dcgan --blocks 1", "--blocks applies only to --model modulated");
}

TEST_F(ImageTraining, RectanglesKeepTheirShapeInEveryCommand) {
  train("--image-size 24x17 --blocks 1 --steps 4 --out run");
  succeed("sample run -n 2 --out drawn");
  const Image image = decode_image(file("drawn/000000.png"));
  EXPECT_EQ(std::pair(image.width, image.height), std::pair(24, 17));
  succeed("counterfactual run --do bright=1 -n 2 --out pairs.png");
  succeed("eval run --classifier-steps 2");
  EXPECT_THAT(file("run/report.html"), HasSubstr("24 x 17"));
  expect_refusal("train --resume --out run --image-size 24", "--image-size");
  expect_refusal("train --model dcgan --image-size 24x17", "is not square");
  expect_refusal("train --image-size 24x600", "from 16 to 512, or two as WIDTHxHEIGHT");
}

TEST_F(ImageTraining, AModulatedRunOfFormat2OpensWhole) {
  shell("cp -r " CAUSALGAN_SOURCE "/tests/cli/format-2/modulated fixture; mv fixture/run r");
  const auto distance_of_sample_from = [&](const std::string& name) {
    succeed("sample r -n 4 --do shade=100 --out " + name + "/");
    return pixel_distance(decode_image(file(name + "/000003.png")),
                          decode_image(file("fixture/" + name + ".png")));
  };
  EXPECT_LT(distance_of_sample_from("step-2"), 0.002);
  // The next step depends on the optimisers and the discriminator too.
  succeed("train --resume --out r --graph graph.dot --data data --steps 3 --towers 1");
  EXPECT_LT(distance_of_sample_from("step-3"), 0.002);
  EXPECT_GT(pixel_distance(decode_image(file("step-2/000003.png")),
                           decode_image(file("step-3/000003.png"))),
            0.01);
}

TEST_F(ImageTraining, InitStartsFromARunOnOtherDataAndAnotherGraph) {
  succeed("train --width 2 --image-size 16 --steps 8 --replicates 0 --figures-every 0 --out first");
  train("--init first --steps 1 --generator-rate 0 --discriminator-rate 0 --out second");
  const auto first =
      TensorFile::load(scratch / "first/checkpoints/image-00000008.safetensors").tensors;
  const auto second =
      TensorFile::load(scratch / "second/checkpoints/image-00000001.safetensors").tensors;
  for (const char* name :
       {"generator/weights/level1.up.weight", "discriminator/weights/level1.down.weight"})
    EXPECT_TRUE(first.at(name).equal(second.at(name))) << name;
  const std::string input = "generator/weights/input.weight";
  EXPECT_TRUE(first.at(input).slice(1, 0, 64).equal(second.at(input).slice(1, 0, 64)));

  expect_refusal("train --init first", "To start from them, pass --width 2");
  expect_refusal("train --init first --width 2 --dp-epsilon 1",
                 "--init applies only to runs without privacy");
  fs::remove_all(scratch / "first");
  succeed("train --resume --out second --steps 2");
}

TEST_F(ImageTraining, PlannedStepsAreRecordedAndSurviveAResume) {
  train("--plan-minutes 0.05 --minutes 0.0001 --out run");
  const auto steps = [&] {
    return json_file("run/run.json")["options"]["image_stage"]["steps"].get<int>();
  };
  const int planned = steps();
  EXPECT_NE(planned,
            nlohmann::json::parse(train("--dry-run --json"))["options"]["image_stage"]["steps"]);
  train("--plan-minutes 50 --minutes 0.0001 --resume --out run");
  EXPECT_EQ(steps(), planned);
  expect_refusal("train --plan-minutes 1 --steps 5", "excludes");
}

TEST_F(ImageTraining, EachCheckpointIsRatedAndTheBestIsNamedAndKept) {
  const auto result =
      nlohmann::json::parse(train("--steps 400 --checkpoint-every 50 --json --out run"));
  std::map<double, int> steps_by_distance;
  for (const nlohmann::json& line : metrics("run", "image")) {
    if (line.contains("fit")) steps_by_distance[line["fit"]["distance"]] = line["step"];
  }
  ASSERT_EQ(steps_by_distance.size(), 8);
  const int best = steps_by_distance.begin()->second;
  EXPECT_EQ(result["best_checkpoint"], best);
  EXPECT_THAT(file("run/report.html"), HasSubstr(fmt::format("step {}, at a distance", best)));
  succeed(fmt::format("sample run --checkpoint {} -n 1 --out best.png", best));
}

TEST_F(ImageTraining, EvalGivesNoAgreementForALabelThatImagesDoNotShow) {
  train("--steps 2 --out run");
  const auto images =
      nlohmann::json::parse(succeed("eval run --json --classifier-steps 30"))["images"];
  EXPECT_THAT(images["unreadable"].get<std::vector<std::string>>(), testing::Contains("size"));
  EXPECT_TRUE(images["generated"]["nodes"]["size"]["agreement"].is_null());
  EXPECT_THAT(images["warnings"].dump(), HasSubstr("cannot read"));
}

}  // namespace
}  // namespace causalgan
