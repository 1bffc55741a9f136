#include "causalgan/core/text.h"
#include "causalgan/data/images/image.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

class PaperPreset : public ProgramTest {
 protected:
  static constexpr const char* kData = " --graph binary.dot --data data";

  PaperPreset() { scratch.write("binary.dot", "digraph { bright }"); }

  static std::string pretrain(const std::string& flags) {
    return fmt::format("pretrain --preset paper{} {}", kData, flags);
  }
  static std::string images(const std::string& flags) {
    return fmt::format("train --preset paper{} --controller-steps 5 --figures-every 0 {}", kData,
                       flags);
  }
  nlohmann::json plan(const std::string& command) const {
    return nlohmann::json::parse(succeed(command + " --dry-run --json"));
  }

  void expect_to_resume_exactly(const std::string& command) const {
    succeed(command + " --out whole --steps 4");
    succeed(command + " --out parts --steps 2");
    succeed("train --resume --out parts --steps 4");
    EXPECT_TRUE(file("parts/generator.safetensors") == file("whole/generator.safetensors"));
    EXPECT_EQ(metrics("parts", "image").back()["loss"], metrics("whole", "image").back()["loss"]);
  }

  void expect_full_size_to_train_and_sample(const std::string& model) const {
    succeed(images("--batch-size 2 --steps 1 --out r --model " + model));
    const std::string before = file("r/generator.safetensors");
    succeed("train --resume --steps 2 --out r");
    EXPECT_FALSE(file("r/generator.safetensors") == before);
    succeed("sample r -n 1 --do bright=1 --out one/");
    EXPECT_EQ(decode_image(file("one/000000.png")).width, 64);
  }
};

TEST_F(PaperPreset, HasTheOriginalsSettingsAndItsBatchForEachTower) {
  const nlohmann::json alone = plan(pretrain("--towers 8"));
  EXPECT_EQ(alone["stages"]["controller"]["global_batch"], 128);
  EXPECT_EQ(alone["stages"]["controller"]["steps"], 10'000);
  const nlohmann::json dcgan = plan(images("--towers 2"));
  EXPECT_EQ(dcgan["stages"]["controller"]["global_batch"], 128);
  EXPECT_EQ(dcgan["stages"]["image"]["steps"], 100'000);
  EXPECT_EQ(dcgan["options"]["gan"]["noise_size"], 100);
  const nlohmann::json began = plan(images("--width 5 --model began"));
  EXPECT_EQ(began["stages"]["image"]["tower_batches"], nlohmann::json({16}));
  EXPECT_EQ(began["options"]["gan"]["width"], 5);
  EXPECT_EQ(began["options"]["gan"]["beta1"], 0.9);
  EXPECT_EQ(plan(pretrain("--towers 8 --batch-size 20"))["stages"]["controller"]["global_batch"],
            20);
}

TEST_F(PaperPreset, CountsEpochsInTheBatchesThatItsStepsRead) {
  EXPECT_EQ(plan(pretrain("--batch-size 20 --epochs 42"))["stages"]["controller"]["steps"], 4);
  EXPECT_EQ(plan(images("--batch-size 20 --epochs 2"))["stages"]["image"]["steps"], 12);
}

TEST_F(PaperPreset, SaysThatRowsAreCoupledAndWarnsOfTinySlices) {
  const Outcome roomy = run(images("--batch-size 32 --towers 2 --dry-run"));
  EXPECT_THAT(roomy.out, HasSubstr("BatchNorm and minibatch features are per tower"));
  EXPECT_EQ(roomy.err, "");
  EXPECT_THAT(run(images("--batch-size 32 --towers 2 --microbatches 4 --dry-run")).err,
              HasSubstr("warning: a slice has as few as 4 rows"));
  EXPECT_EQ(run(images("--batch-size 4 --towers 4 --model began --dry-run")).err, "");
}

TEST_F(PaperPreset, StopsEarlyUnlessTheStepsAreGivenAndThenCountsAsFinished) {
  const std::string easy = "--critic-updates 0 --stop-tvd 0.9 --stop-after 1500 --json --out r";
  const nlohmann::json result = nlohmann::json::parse(succeed(pretrain(easy)));
  EXPECT_EQ(result["step"], 2000);
  EXPECT_EQ(result["finished"], true);
  EXPECT_NEAR(metrics("r", "controller").back()["fit"]["tvd"].get<double>(),
              result["tvd"].get<double>(), 0.05);
  EXPECT_EQ(nlohmann::json::parse(succeed("pretrain --resume --out r --json"))["step"], 2000);
  EXPECT_EQ(nlohmann::json::parse(succeed("pretrain --resume --out r --json --steps 3001"))["step"],
            3001);
}

TEST_F(PaperPreset, RefusesWhatItsModelsLack) {
  expect_refusal("pretrain --preset paper --graph graph.dot --data data",
                 R"(binary nodes only, but "shade" is continuous)");
  expect_refusal(pretrain("--controller-loss hybrid"), "needs a likelihood");
  expect_refusal(images("--model began --anti-labeler-weight 1"),
                 "--anti-labeler-weight applies only to --model dcgan");
  expect_refusal(kQuick + std::string(" --code-size 8"),
                 "--code-size applies only to --model began");
  expect_refusal(kQuick + std::string(" --label-loss swapped"), "--preset paper");
  train("--steps 1 --out r");
  expect_refusal("train --resume --out r --model began",
                 "--model was modulated CausalGAN and is now CausalBEGAN");
  succeed(fmt::format("pretrain{} --steps 1 --out labels", kData));
  expect_refusal("pretrain --resume --out labels --preset paper --controller-loss wgan-gp",
                 "--preset has changed");
}

TEST_F(PaperPreset, CausalGanResumesExactly) {
  expect_to_resume_exactly(images("--width 2 --image-size 16 --batch-size 8 --no-round-labels"));
}

TEST_F(PaperPreset, CausalBeganResumesExactlyWithItsMargins) {
  expect_to_resume_exactly(
      kQuick +
      std::string(
          " --model began --image-ratio 3 --label-ratio 2 --third-ratio 5 --figures-every 0"));
  for (const char* name : {"c1", "c2", "c3", "convergence"})
    EXPECT_GT(metrics("parts", "image").back()["loss"][name], 0) << name;
}

TEST_F(PaperPreset, TheFullSizeCausalGanTrainsResumesAndSamples) {
  expect_full_size_to_train_and_sample("dcgan");
}

TEST_F(PaperPreset, TheFullSizeCausalBeganTrainsResumesAndSamples) {
  expect_full_size_to_train_and_sample("began");
}

TEST_F(PaperPreset, TheSlurmScriptTrainsEachModel) {
  scratch.write("srun", "#!/bin/sh\n[ \"$2\" = doctor ] || exec \"$@\"\n");
  for (const int task : {0, 1}) {
    const Outcome outcome = shell(fmt::format(
        "chmod +x srun; PATH=$PWD:$PATH CAUSALGAN_PROGRAM=$P SLURM_ARRAY_TASK_ID={} bash "
        "'{}/scripts/paper.sbatch' {} --width 2 --image-size 16 --controller-steps 2 --steps 1",
        task, CAUSALGAN_SOURCE, kData));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
  for (const std::string model : {"dcgan", "began"})
    EXPECT_EQ(json_file("runs/paper-" + model + "/run.json")["options"]["gan"]["model"], model);
}

using FiguresCommand = ProgramTest;

TEST_F(FiguresCommand, WritesWhatTrainingWritesAndCopesWithMovedData) {
  train("--steps 2 --out r");
  const nlohmann::json result = nlohmann::json::parse(succeed("figures r --json"));
  EXPECT_EQ(result["files"].size(), 2 + 1 + 5 + 2 + 5);  // tables, diversity, and the three nodes
  for (const std::string name : result["files"]) {
    const std::string twin = name.ends_with(".csv") ? "r/samples/" : "r/samples/step-00000002/";
    EXPECT_TRUE(file("r/figures/" + name) == file(twin + name)) << name;
  }
  EXPECT_THAT(file("r/figures/pairs.csv"), HasSubstr("bright,1,size,\"L,XL\",0.150000,"));

  fs::rename(scratch / "data", scratch / "moved");
  const Outcome without = run("figures r --of shade --out few");
  EXPECT_THAT(without.err, HasSubstr("tables are left out"));
  EXPECT_THAT(without.out, HasSubstr("Wrote 3 files to few"));
  EXPECT_THAT(succeed("figures r --of shade --out few --data moved"), HasSubstr("Wrote 5 files"));
  expect_refusal("figures r --of shades", R"(Did you mean "shade"?)");
}

}  // namespace
}  // namespace causalgan
