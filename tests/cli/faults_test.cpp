#include "causalgan/data/images/image.h"
#include "causalgan/engine/nn/safetensors.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

class Faults : public ProgramTest {
 protected:
  static constexpr const char* kNewest = "r/checkpoints/image-00000003.safetensors";

  void train_three_steps() const { train("--out r --steps 3 --checkpoint-every 1 --log-every 1"); }
  nlohmann::json status() const { return nlohmann::json::parse(succeed("status r --json")); }
};

TEST_F(Faults, ADamagedCheckpointGivesWayToTheOneBefore) {
  train_three_steps();
  const std::string generator = file("r/generator.safetensors");
  const std::string whole = file(kNewest);
  std::string flipped = whole;
  flipped[flipped.size() - 7] = static_cast<char>(~flipped[flipped.size() - 7]);
  for (const std::string& damaged : {flipped, whole.substr(0, 5000), std::string()}) {
    scratch.write(kNewest, damaged);
    EXPECT_EQ(status()["step"], 2);
    const Outcome outcome = run("train --resume --out r");
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("Taking the checkpoint before it"),
                                            HasSubstr("resuming after step 2")));
    EXPECT_EQ(file("r/generator.safetensors"), generator);
  }
  EXPECT_EQ(file("r/checkpoints/set-aside-1/image-00000003.safetensors"), flipped);

  shell("truncate -s 9 r/checkpoints/image-*");
  expect_refusal("train --resume --out r", "none before it");
  EXPECT_EQ(file("r/generator.safetensors"), generator);
  scratch.write("r/generator.safetensors", generator.substr(0, generator.size() - 4) + "abcd");
  expect_refusal("sample r --out grid.png", "does not match its checksum");
}

TEST_F(Faults, ADamagedFileStopsOnlyWhatNeedsIt) {
  train_three_steps();
  const std::string labels = succeed("sample r -n 5");
  scratch.write("r/generator.safetensors", "");
  EXPECT_EQ(succeed("sample r -n 5"), labels);
  for (const char* command : {"query r bright=1", "counterfactual r --do bright=1",
                              "eval r --labels-only", "sample r --checkpoint 2 --out grid.png"})
    succeed(command);

  succeed("pretrain --graph graph.dot --data data --steps 20 --out labels");
  const std::string whole = succeed("sample labels -n 5");
  EXPECT_EQ(succeed("sample labels -n 5 --checkpoint 20"), whole);
  scratch.write("labels/controller.safetensors", "");
  expect_refusal("sample labels -n 5", "controller.safetensors");
  succeed("pretrain --resume --out labels");
  EXPECT_EQ(succeed("sample labels -n 5"), whole);
}

TEST_F(Faults, ANewerFormatIsRefusedAndNotTakenForDamage) {
  train_three_steps();
  std::string newer = file(kNewest);
  newer[newer.find(R"("format_version":"1")") + 18] = '2';
  scratch.write(kNewest, newer);
  expect_refusal("train --resume --out r --steps 4", "Use a newer causalgan");
  EXPECT_EQ(file(kNewest), newer);
}

TEST_F(Faults, AFullDiskExitsWith1AndLeavesTheCheckpoints) {
  train_three_steps();
  const std::string before = shell("md5sum r/checkpoints/*").out;
  // In blocks of 512 bytes. All but a checkpoint fits.
  const Outcome outcome = shell(fmt::format("ulimit -f {}; $P train --resume --out r --steps 5",
                                            file(kNewest).size() / 512 - 2));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot write r/"));
  EXPECT_EQ(shell("md5sum r/checkpoints/*").out, before);
  EXPECT_EQ(status()["finished"], false);
  succeed("train --resume --out r");
  EXPECT_EQ(status(),
            (nlohmann::json{{"finished", true}, {"stage", "image"}, {"step", 5}, {"steps", 5}}));
}

TEST_F(Faults, ALossThatIsNotFiniteNeverReplacesGoodWeights) {
  train_three_steps();
  const std::string before = shell("md5sum r/*.safetensors r/checkpoints/*").out;
  const Outcome outcome =
      run("train --resume --out r --steps 50 --checkpoint-every 50 --generator-rate 1e12 "
          "--discriminator-rate 1e12");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("is not finite"));
  EXPECT_EQ(shell("md5sum r/*.safetensors r/checkpoints/*").out, before);
}

TEST_F(Faults, ACollapseGetsAWarningAndAnOlderCheckpointUndoesIt) {
  train_three_steps();
  const std::string generator = file("r/generator.safetensors");
  succeed("sample r -n 4 --out before.png");
  succeed("train --resume --out r --steps 4");
  const fs::path newest = scratch / "r/checkpoints/image-00000004.safetensors";
  const TensorFile deaf = TensorFile::load(newest);
  for (const char* buffer : {"weights", "average"}) {
    for (const char* layer : {"input", "style0"})
      deaf.tensors.at(fmt::format("generator/{}/{}.weight", buffer, layer)).zero_();
  }
  deaf.save(newest);
  EXPECT_THAT(run("train --resume --out r --steps 5 --generator-rate 0").err,
              HasSubstr("at step 5, the generator has collapsed"));

  succeed("sample r -n 4 --checkpoint 3 --out back.png");
  EXPECT_EQ(file("back.png"), file("before.png"));
  expect_refusal("eval r --checkpoint 9", "checkpoints at steps ");
  EXPECT_THAT(run("train --resume --out r --checkpoint 3 --steps 3").err,
              testing::Not(HasSubstr("collapsed")));
  EXPECT_EQ(file("r/generator.safetensors"), generator);
  EXPECT_TRUE(fs::exists(scratch / "r/checkpoints/set-aside-1/image-00000005.safetensors"));
}

TEST_F(Faults, TimeAndSigusr1SaveAndAKillLeavesNoLock) {
  const Outcome outcome = shell(R"(
      T="$P pretrain --controller-loss wgan-gp --steps 100000000 --checkpoint-every 100000000 --minutes 2 --resume --out r"
      $T --checkpoint-minutes 0.001 &
      until ls r/checkpoints/*.safetensors >/dev/null 2>&1 || ! kill -0 $!; do sleep 0.05; done
      $P sample r -n 1 --out live.csv
      kill -KILL $!; wait $!
      $T 2>second &
      until grep -q resuming second || ! kill -0 $!; do sleep 0.05; done
      kill -USR1 $!; wait $!)");
  EXPECT_EQ(outcome.status, 130) << file("second");
  EXPECT_THAT(file("live.csv"), HasSubstr("Mustache"));
  EXPECT_EQ(status()["step"], metrics("r", "controller").back()["step"]);
  EXPECT_EQ(run("status r --check").status, 1);
  EXPECT_EQ(run("status nowhere --check").status, 1);
}

TEST_F(Faults, ARunFolderOfFormat1OpensWhole) {
  shell("cp -r " CAUSALGAN_SOURCE "/tests/cli/format-1 fixture; mv fixture/run r");
  const auto load = [&](const std::string& name) { return decode_image(file(name)); };
  EXPECT_EQ(succeed("sample r -n 4 --do shade=100 --out now/"), "Wrote 4 samples to now/\n");
  EXPECT_EQ(file("now/metadata.csv"), file("fixture/samples/metadata.csv"));
  EXPECT_LT(pixel_distance(load("now/000003.png"), load("fixture/samples/000003.png")), 0.002);
  EXPECT_EQ(status()["step"], 2);

  // The next step depends on the optimisers too.
  succeed("train --resume --out r --graph graph.dot --data data --steps 3 --towers 1");
  succeed("sample r -n 4 --do shade=100 --out later/");
  EXPECT_LT(pixel_distance(load("later/000003.png"), load("fixture/after-step-3.png")), 0.002);
  EXPECT_GT(pixel_distance(load("later/000003.png"), load("now/000003.png")), 0.01);
  EXPECT_THAT(run("sample fixture/private -n 1").err,
              HasSubstr("Differentially private with epsilon "));
  succeed(
      "pretrain --resume --out fixture/private --graph fixture/private.dot --data data --steps 3");
}

}  // namespace
}  // namespace causalgan
