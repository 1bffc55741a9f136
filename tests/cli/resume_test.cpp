#include "cli/program.h"

namespace causalgan {
namespace {

class Resume : public ProgramTest {
 protected:
  std::vector<int> logged_steps(const std::string& run, const std::string& stage) const {
    std::vector<int> steps;
    for (const nlohmann::json& line : metrics(run, stage)) steps.push_back(line["step"]);
    return steps;
  }
};

TEST_F(Resume, EndsWithTheWeightsOfAnUnbrokenRunInBothStages) {
  const std::string flags =
      " --no-refit --controller-steps 6 --steps 6 --checkpoint-every 2 --log-every 1 --towers 2";
  train("--out whole" + flags);
  // As if killed after step 6 was logged but before it was saved, in the middle of a line.
  shell("cp -r whole late; cd late; rm checkpoints/image-*6.*; printf '{\"sta' >> metrics.jsonl");
  shell(
      "cp -r whole early; cd early; rm checkpoints/image-* checkpoints/controller-*[46].* "
      "*.safetensors");
  for (const std::string run : {"late", "early"}) {
    succeed("train --resume --towers 2 --out " + run);
    EXPECT_EQ(file(run + "/controller.safetensors"), file("whole/controller.safetensors"));
    EXPECT_EQ(file(run + "/generator.safetensors"), file("whole/generator.safetensors"));
    for (const char* stage : {"controller", "image"})
      EXPECT_EQ(logged_steps(run, stage), (std::vector{1, 2, 3, 4, 5, 6}));
    EXPECT_EQ(metrics(run, "image").back()["rows_seen"], 80);
  }
}

TEST_F(Resume, StartsAfreshExtendsAndThinsItsCheckpoints) {
  train("--resume --out r --steps 2 --checkpoint-every 1");
  train("--resume --out r --steps 5");
  train("--resume --out r");
  EXPECT_EQ(logged_steps("r", "image"), (std::vector{1, 2, 5}));
  EXPECT_EQ(shell("cd r/checkpoints; echo image*").out,
            "image-00000002.safetensors image-00000003.safetensors image-00000004.safetensors "
            "image-00000005.safetensors\n");
}

TEST_F(Resume, AddsImagesToAPretrainedRun) {
  succeed("pretrain --graph graph.dot --data data --steps 5 --out r");
  const std::string scm = file("r/controller.safetensors");
  succeed("train --resume --out r --steps 1 --width 2");
  EXPECT_EQ(file("r/controller.safetensors"), scm);
  EXPECT_EQ(logged_steps("r", "image"), std::vector{1});
}

TEST_F(Resume, MinutesCutARunShortButKeepItsPlan) {
  const auto result = nlohmann::json::parse(succeed(
      "pretrain --controller-loss wgan-gp --steps 100000000 --minutes 0.001 --out r --json"));
  EXPECT_EQ(result["finished"], false);
  EXPECT_EQ(json_file("r/run.json")["options"]["controller_stage"]["steps"], 100000000);
  EXPECT_EQ(logged_steps("r", "controller").back(), result["step"]);
  succeed("sample r -n 1");
}

TEST_F(Resume, ASignalSavesAndExitsWith130WhileASecondTrainerIsRefused) {
  const Outcome outcome = shell(R"(
      $P pretrain --controller-loss wgan-gp --steps 100000000 --minutes 2 --out r & trainer=$!
      while [ ! -s r/metrics.jsonl ] && kill -0 $trainer; do sleep 0.05; done
      $P pretrain --resume --out r
      kill -TERM $trainer
      wait $trainer)");
  EXPECT_EQ(outcome.status, 130);
  EXPECT_THAT(outcome.err, testing::HasSubstr("another process is training in r"));
  EXPECT_THAT(outcome.out, testing::HasSubstr("pretrain --resume --out r"));
  EXPECT_TRUE(fs::exists(scratch / fmt::format("r/checkpoints/controller-{:08}.safetensors",
                                               logged_steps("r", "controller").back())));
}

TEST_F(Resume, RefusesWhatWouldSpoilTheRunAndLeavesItAlone) {
  train("--out r --steps 1");
  const std::string record = file("r/run.json");
  expect_refusal(std::string(kQuick) + " --out r", "--resume");
  expect_refusal("pretrain --resume --out r", "pretrain cannot continue");
  const std::string resume = "train --resume --out r ";
  expect_refusal(resume + "--width 3", "--width was 2 and is now 3");
  expect_refusal(resume + "--seed 3", "--seed was 0");
  expect_refusal(resume + "--controller-steps 30", "--controller-steps was 20");
  scratch.write("other.dot", "digraph { bright -> shade -> size }");
  expect_refusal(resume + "--graph other.dot", "parents of \"size\" was [] and is now [shade]");
  shell("sed '2s/,S/,M/' data/metadata.csv > data/other.csv");
  expect_refusal(resume + "--data data/other.csv", "labels have changed");
  shell("cp data/1.png data/0.png");
  expect_refusal(resume, "pictures have changed");
  EXPECT_EQ(file("r/run.json"), record);
  succeed(resume + "--allow-changed-pictures");
}

}  // namespace
}  // namespace causalgan
