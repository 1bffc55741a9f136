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

TEST_F(ImageTraining, ACheckpointWithEigenbasesOfFormat3GoesOnAsItDid) {
  shell("cp -r " CAUSALGAN_SOURCE "/tests/cli/format-3/soap fixture; mv fixture/run r");
  succeed("train --resume --out r --graph graph.dot --data data --steps 62 --towers 1");
  const auto moved = [&](const fs::path& path) {
    const auto weights = [](const fs::path& file) {
      return TensorFile::load(file).tensors.at("level1.up.weight");
    };
    return weights(path).sub(
        weights(CAUSALGAN_SOURCE "/tests/cli/format-3/soap/run/generator.safetensors"));
  };
  const at::Tensor expected = moved(scratch / "fixture/step-62.safetensors");
  EXPECT_LT(moved(scratch / "r/generator.safetensors").sub(expected).norm().item<double>(),
            0.02 * expected.norm().item<double>());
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

TEST_F(ImageTraining, InitGivesEachLabelTheWeightsOfItsNameAndLevel) {
  shell(R"(sed -i 's/"L,XL"/L/' data/metadata.csv)");
  train("--steps 8 --node size:categorical:S,M,L --out first");
  scratch.write("graph.dot", "digraph { size -> bright }");
  train(
      "--init first --node size:categorical:L,S,M --steps 1 "
      "--generator-rate 0 --discriminator-rate 0 --out second");
  const auto features_of = [&](const std::string& run) {
    std::vector<std::string> names;
    const nlohmann::json record = json_file(run + "/run.json");
    for (const nlohmann::json& node : record["nodes"]) {
      const nlohmann::json own =
          node["kind"] == "categorical" ? node["levels"] : nlohmann::json::array({node["name"]});
      names.insert(names.end(), own.begin(), own.end());
    }
    return names;
  };
  const auto first =
      TensorFile::load(scratch / "first/checkpoints/image-00000008.safetensors").tensors;
  const auto second =
      TensorFile::load(scratch / "second/checkpoints/image-00000001.safetensors").tensors;
  const std::vector<std::string> before = features_of("first");
  ASSERT_THAT(features_of("second"), testing::ElementsAre("L", "S", "M", "bright"));
  for (std::int64_t now = -4; const std::string& name : features_of("second")) {
    const std::int64_t then = std::ranges::find(before, name) - before.end();
    for (const auto& [tensor, d] : {std::pair("generator/weights/input.weight", 1),
                                    {"generator/weights/style0.weight", 1},
                                    {"discriminator/weights/labels.weight", 0},
                                    {"discriminator/weights/output.embedding.weight", 1}})
      EXPECT_TRUE(first.at(tensor).select(d, then).equal(second.at(tensor).select(d, now)))
          << name << " in " << tensor;
    ++now;
  }
}

TEST_F(ImageTraining, ALargerImageAddsOnlyThinLayersToTheNetworksOfASmallerOne) {
  const auto generator_at = [&](int side) {
    succeed(
        fmt::format("train --graph graph.dot --data data --image-size {0} --steps 1 "
                    "--batch-size 1 --figures-every 0 --replicates 0 --out {0}",
                    side));
    return TensorFile::load(scratch / fmt::format("{}/generator.safetensors", side)).tensors;
  };
  const auto large = generator_at(128);
  for (const auto& [name, tensor] : generator_at(64)) {
    if (name == "output.weight") continue;
    EXPECT_EQ(large.at(name).sizes(), tensor.sizes()) << name;
  }
  EXPECT_EQ(large.at("output.weight").size(0), 8);
}

TEST_F(ImageTraining, OutputsKeepTheLastWeightsThatDidNotCopy) {
  // Two patterns, each of which its label gives away, are soon learnt by heart.
  std::string table = "file_name,bright\n";
  for (int i = 0; i < 40; ++i) {
    Image image(16, 16, 1, 40);
    for (int p = 0; p < 256; ++p) {
      if (i % 2 == 1 ? p < 128 : p % 16 < 8) image.pixels[p] = 220;
    }
    scratch.write(fmt::format("data/{}.png", i), encode_png(image));
    table += fmt::format("{}.png,{}\n", i, i % 2);
  }
  scratch.write("data/metadata.csv", table);
  scratch.write("graph.dot", "digraph { bright }");
  const Outcome outcome =
      run("train --graph graph.dot --data data --width 2 --batch-size 32 --steps 125 "
          "--checkpoint-every 25 --out run");
  EXPECT_THAT(outcome.err, HasSubstr("keep the last weights that did not copy"));
  int clean = 0;
  for (const nlohmann::json& line : metrics("run", "image")) {
    if (line.contains("fit") && line["fit"]["copies"] <= 0.05) clean = line["step"];
  }
  ASSERT_THAT(clean, testing::AllOf(testing::Gt(0), testing::Lt(125)));
  succeed("sample run -n 4 --out kept.png");
  succeed(fmt::format("sample run -n 4 --checkpoint {} --out clean.png", clean));
  EXPECT_EQ(file("kept.png"), file("clean.png"));
}

TEST_F(ImageTraining, OutputsKeepTheWeightsFromBeforeACollapse) {
  succeed("data demo -n 200 faces");
  succeed(
      "train --graph big_causal_graph --data faces --image-size 16 --width 2 --batch-size 32 "
      "--replicates 0 --steps 100 --checkpoint-every 25 --out run");
  succeed("sample run -n 4 --out before.png");
  const Outcome outcome = run("train --resume --out run --steps 150 --generator-rate 0.5");
  EXPECT_THAT(outcome.err, HasSubstr("at step 125, the generator has collapsed"));
  succeed("sample run -n 4 --out kept.png");
  succeed("sample run -n 4 --checkpoint 150 --out last.png");
  EXPECT_EQ(file("kept.png"), file("before.png"));
  EXPECT_NE(file("kept.png"), file("last.png"));
}

TEST_F(ImageTraining, ARestartedJobGoesBackToItsCheckpointOnlyOnce) {
  train("--steps 8 --checkpoint-every 2 --out run");
  const auto step_after = [&](const std::string& flags) {
    const std::string job = "train --resume --out run --checkpoint 4 --minutes 1e-9 --json ";
    return nlohmann::json::parse(succeed(job + flags))["step"];
  };
  EXPECT_EQ(step_after(""), 5);
  EXPECT_EQ(step_after(""), 6);
  EXPECT_EQ(step_after("--generator-rate 1e-4"), 5);
}

TEST_F(ImageTraining, AFewOfManyPicturesAreHeldOutUnlessThatCostsALevelOrALargeGroup) {
  // The last 100 rows each have a level of `rare` to themselves.
  std::string table = "file_name,bright,rare,site\n";
  for (int i = 0; i < 1000; ++i) {
    Image image(16, 16, 1, i % 250);
    image.pixels[i / 250] = 255;
    scratch.write(fmt::format("many/{}.png", i), encode_png(image));
    table += fmt::format("{}.png,{},r{},{}\n", i, i % 2, i < 900 ? 0 : i, i % 3);
  }
  scratch.write("many/metadata.csv", table);
  scratch.write("one.dot", "digraph { bright }");
  scratch.write("two.dot", "digraph { bright; rare }");
  const auto held_out = [&](const std::string& command) {
    return nlohmann::json::parse(
        succeed(command + " --data many --dry-run --json"))["data"]["held_out_rows"];
  };
  EXPECT_EQ(held_out("train --graph one.dot"), 50);
  EXPECT_EQ(held_out("train --graph one.dot --holdout 0"), 0);
  EXPECT_EQ(held_out("pretrain --graph one.dot"), 0);
  EXPECT_EQ(held_out("train --graph two.dot"), 0);
  EXPECT_EQ(held_out("train --graph one.dot --group-by site"), 0);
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
