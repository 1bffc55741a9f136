#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/privacy/accountant.h"
#include "cli/private_fixture.h"

namespace causalgan {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST_F(PrivateRun, BothModelsSpendOneBudgetOverBothStagesAndSayWhatTheyProtect) {
  for (const std::string model : {"dcgan", "began"}) {
    const Outcome outcome = run(fmt::format("{}{}--dp-epsilon 3 --dp-updates 2 --model {} --out {}",
                                            kQuick, kImages, model, model));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("for one row, out of about "),
                                            HasSubstr("step 3/3  epsilon ")));
    EXPECT_THAT(outcome.out, HasSubstr("Differentially private with epsilon "));
    const nlohmann::json ledger = json_file(model + "/privacy.json");
    EXPECT_EQ(ledger["private"], true);
    EXPECT_LT(ledger["delta"], 1.0 / 40);
    expect_ledger(model, {{"count", 1}, {"controller.tables", 1}, {"image", 6}});
    EXPECT_THAT(epsilon(model), testing::AllOf(testing::Le(3), testing::Gt(2.98)));
  }
}

TEST_F(PrivateRun, WritesNothingOfTheDataButThroughTheWeights) {
  shell(
      "mkdir other; cp data/*.png other; sed 's/png,0,[0-9]*/png,1,7/' data/metadata.csv > "
      "other/metadata.csv");
  const std::string flags =
      "--dp-noise 1 --steps 3 --discriminator-width 2 --log-every 1 --seed 4 ";
  train(flags + "--out a");
  train(flags + "--out again");
  scratch.write("other/0.png", read_file(scratch / "data/1.png"));
  train(flags + "--out b --data other");
  EXPECT_NE(file("a/controller.safetensors"), file("again/controller.safetensors"));
  EXPECT_NE(file("a/generator.safetensors"), file("again/generator.safetensors"));

  EXPECT_EQ(record_of("a"), record_of("b"));
  EXPECT_EQ(record_of("a")["options"]["gan"]["image_size"], 32) << "the pictures' own size is 16";
  for (const char* secret : {"seconds", "rows_seen", "likelihood", "critic", "penalty",
                             "\"discriminator", "\"labeler"}) {
    EXPECT_THAT(file("a/metrics.jsonl"), Not(HasSubstr(secret)));
  }
  EXPECT_EQ(
      shell("find a -name '*.csv' -o -name 'events*' -o -name fit.json -o -name coverage.json").out,
      "");
  EXPECT_THAT(file("a/checkpoints/image-00000003.safetensors"),
              HasSubstr(R"(rows_seen\":0,\"seconds\":0.0)"));
}

TEST_F(PrivateRun, SamplesAndExportsCarryTheStatement) {
  train(std::string(kImages) + "--dp-epsilon 2 --out r");
  succeed("export r --to shared");
  EXPECT_EQ(shell("ls shared").out,
            "controller.safetensors\ngenerator.safetensors\nprivacy.json\nrun.json\n");
  EXPECT_THAT(file("shared/run.json"), Not(HasSubstr(scratch.path().string())));
  EXPECT_EQ(succeed("sample shared -n 5"), succeed("sample r -n 5"));
  EXPECT_THAT(run("sample shared -n 5").err, HasSubstr("Differentially private"));
  for (const auto& [out, statement] : {std::pair("a.csv", "a.csv.privacy.json"),
                                       {"a.png", "a.png.privacy.json"},
                                       {"a/", "a/privacy.json"}}) {
    succeed(fmt::format("sample shared -n 2 --out {}", out));
    EXPECT_EQ(file(statement), file("r/privacy.json"));
  }
  expect_refusal("train --resume --out shared", "is an export");

  succeed("pretrain --graph graph.dot --data a --steps 1 --out plain");
  succeed("sample plain --out a.csv");
  EXPECT_FALSE(fs::exists(scratch / "a.csv.privacy.json"));
}

TEST_F(PrivateRun, AnInsecureSeedOrClippingAloneIsMarked) {
  const std::string seeded =
      kLabels + std::string("--steps 5 --dp-noise 1 --dp-insecure-seed 7 --out ");
  succeed(seeded + "a");
  succeed(seeded + "b");
  EXPECT_EQ(file("a/controller.safetensors"), file("b/controller.safetensors"));
  EXPECT_THAT(succeed(kLabels + std::string("--steps 5 --clip 1 --out c")),
              HasSubstr("NOT PRIVATE: clipping without noise"));
  EXPECT_TRUE(json_file("c/privacy.json")["epsilon"].is_null());
  expect_refusal(kLabels + std::string("--dp-clip 1"),
                 "Add --dp-epsilon or --dp-noise, or use --clip");
  for (const std::string name : {"a", "c"}) {
    EXPECT_EQ(json_file(name + "/privacy.json")["private"], false);
    EXPECT_THAT(run("sample " + name).err, HasSubstr("NOT PRIVATE"));
  }
  expect_refusal("train --data data --controller a --dp-epsilon 99", "is not private");
  expect_refusal("train --data data --controller c --dp-epsilon 99", "without noise");
  expect_refusal("train --resume --out c --dp-epsilon 99", "without noise");
}

TEST_F(PrivateRun, GroupsAreTheUnit) {
  succeed(kSteppedLabels +
          std::string("--steps 5 --dp-epsilon 2 --group-by size --batch-size 2 --out r"));
  const nlohmann::json ledger = json_file("r/privacy.json");
  EXPECT_EQ(ledger["unit"], "all rows with the same size");
  EXPECT_EQ(ledger["ledger"][1]["sample_rate"], 2 / ledger["units"].get<double>());
  expect_refusal("pretrain --resume --out r --group-by bright", "protected unit");
  expect_refusal("train --data data --controller r --dp-epsilon 5", "the same --group-by");
}

TEST_F(PrivateRun, AnEarlierScmStaysCharged) {
  succeed(kSteppedLabels + std::string("--steps 10 --dp-epsilon 1 --out first"));
  const std::string images = kImages + std::string("--width 2 --dp-updates 1 ");
  expect_refusal("train --resume --out first" + images, "is spent already");
  succeed("train --data data --controller first --dp-epsilon 2 --out second" + images);
  succeed("train --resume --out first --dp-epsilon 2" + images);
  for (const char* name : {"first", "second"}) {
    EXPECT_EQ(charged(name), 13);
    EXPECT_NEAR(epsilon(name), 1.99, 0.01);
  }
}

TEST_F(PrivateRun, AKilledRunKeepsItsChargesAndItsBudget) {
  const std::string command =
      kSteppedLabels +
      std::string(
          "--batch-size 1 --steps 3000 --dp-epsilon 2 --dp-accountant rdp --log-every 1 "
          "--checkpoint-every 500 --out r --resume");
  // A pipe that is no longer read holds the trainer still, somewhere short of its end.
  shell(fmt::format(
      "mkfifo log; $P {} 2>log & exec 3<log; grep -q 'step 600/' <&3; kill -KILL $!; wait",
      command));
  const std::int64_t taken = metrics("r", "controller").back()["step"];
  const std::int64_t before = charged("r");
  ASSERT_LT(taken, 3000);
  EXPECT_GE(before, taken);

  const Outcome resumed = run(command);
  EXPECT_THAT(resumed.out, HasSubstr("Finished"));
  const auto lines = metrics("r", "controller");
  const std::string from = resumed.err.substr(resumed.err.find("resuming after step ") + 20);
  EXPECT_EQ(charged("r"), before + lines.back()["step"].get<int>() - std::stoi(from));
  EXPECT_EQ(charged("r"), 3000) << "many batches are empty, and count too";
  EXPECT_LE(epsilon("r"), 2);
  EXPECT_THAT(run(command).err, HasSubstr("finished already"));
}

TEST_F(PrivateRun, ACleanStopChargesOnlyTheStepsTaken) {
  succeed(kLabels + std::string("--steps 4000 --dp-noise 5 --minutes 1e-9 --out r"));
  EXPECT_EQ(charged("r"), 1);
}

TEST_F(PrivateRun, TwoRanksAddTheNoiseOnce) {
  if (std::string_view(CAUSALGAN_MPIEXEC).empty()) GTEST_SKIP() << "this build has no MPI";
  scratch.write("graph.dot", "digraph { bright }");
  const Outcome outcome =
      shell(fmt::format("'{}' -n 2 $P {} --steps 1 --dp-noise 1000 --dp-clip 3 --controller-loss "
                        "wgan-gp --critic-width 100 --critic-updates 0 --out r",
                        CAUSALGAN_MPIEXEC, kLabels));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  // After one update, Adam's first moment is a tenth of the gradient.
  const at::Tensor gradient =
      TensorFile::load(scratch / "r/checkpoints/controller-00000001.safetensors")
          .tensors.at("critic/first_moment/layer1.weight");
  EXPECT_NEAR(gradient.std().item<double>() / (100.0 * 3 / 8), 1, 0.04);
}

TEST_F(PrivateRun, RefusesWhatWouldBreakThePromiseBeforeTraining) {
  const std::string labels = kLabels + std::string("--out never ");
  expect_refusal(labels + "--dp-epsilon 1e-9 --dp-delta 1e-90", "raise it");
  expect_refusal(labels + "--dp-epsilon 1 --dp-noise 5 --steps 1000",
                 "beyond the budget of 1, which allows");
  expect_refusal(labels + "--dp-delta 1e-5", "do not switch privacy on");
  expect_refusal(labels + "--dp-epsilon 1 --node shade:continuous", "no declared range");
  expect_refusal(labels + "--dp-epsilon 1 --node shade:categorical", "no declared levels");
  scratch.write("bare.dot", "digraph { bright -> size }");
  expect_refusal(labels + "--dp-epsilon 1 --graph bare.dot", "--node size:categorical:");
  expect_refusal("train --preset paper --dp-epsilon 1 --out never", "couple the rows");
  expect_refusal("train --precision bf16 --dp-epsilon 1 --out never", "fp32");
  expect_refusal("train --preview never.png --dp-noise 1 --out never", "real pictures");

  succeed(kLabels + std::string("--steps 2 --out plain"));
  expect_refusal("train --data data --controller plain --dp-epsilon 1 --out never",
                 "without privacy");
  expect_refusal("pretrain --resume --out plain --dp-epsilon 1", "cannot become private");
  EXPECT_EQ(shell("ls | grep never").out, "");
}

TEST_F(PrivateRun, RefusesToResumeBeyondItsBudgetOrWithoutItsLedger) {
  succeed(kSteppedLabels + std::string("--steps 4 --dp-epsilon 1 --out r"));
  shell("cp r/privacy.json early.json");
  const std::string resume = "pretrain --resume --out r ";
  expect_refusal(resume + "--steps 8", "which allows 4 steps");
  expect_refusal(resume + "--dp-insecure-seed 1", "--dp-insecure-seed has changed");
  succeed(resume + "--steps 8 --dp-epsilon 2");
  EXPECT_EQ(charged("r"), 8);
  shell("cp early.json r/privacy.json");
  expect_refusal(resume, "Put the newest ledger back");
  scratch.write("r/privacy.json", "{");
  expect_refusal(resume, "cannot be used");
  shell("rm r/privacy.json");
  expect_refusal(resume, "is missing");
  expect_refusal("sample r", "is missing");
}

TEST_F(PrivateRun, ThePapersScmIsChargedForEachCriticUpdate) {
  succeed("pretrain --preset paper --dp-noise 2 --steps 3 --out r");
  EXPECT_EQ(charged("r"), 3 * 21);
}

TEST_F(PrivateRun, AColumnNamedLikeAPersonsIdNeedsAChoiceOfUnit) {
  std::string csv = "Patient ID,bright,shade\n";
  for (int r = 0; r < 40; ++r) csv += fmt::format("p{},{},{}\n", r / 2, r % 2, r);
  scratch.write("visits.csv", csv);
  const std::string plain = "pretrain --graph graph.dot --data visits.csv --steps 2 ";
  const std::string command = plain + "--dp-epsilon 5 ";
  expect_refusal(command, "--group-by 'Patient ID' to protect all of them, or --group-by none");
  succeed(plain + "--dry-run");
  succeed(command + "--group-by 'Patient ID' --out people");
  EXPECT_EQ(json_file("people/privacy.json")["group_by"], "Patient ID");
  succeed(command + "--group-by none --out rows");
  EXPECT_EQ(json_file("rows/privacy.json")["group_by"], "");
  succeed("pretrain --resume --out rows");
  succeed(command + "--group-by none --resume --out rows");
}

TEST_F(PrivateRun, LeavesNoImageInTheCacheAndOtherPacksAreTheirOwnersAlone) {
  train(std::string(kImages) + "--dp-epsilon 2 --cache-dir packs --out r");
  EXPECT_TRUE(fs::is_empty(scratch / "packs"));
  succeed("eval r --classifier-steps 1");
  EXPECT_TRUE(fs::is_empty(scratch / "packs"));

  const auto modes = [&] { return shell("stat -c %a packs/*").out; };
  shell("umask 0; $P data pack data --cache-dir packs");
  EXPECT_EQ(modes(), "600\n");
  shell("chmod 644 packs/*; $P data pack data --cache-dir packs");
  EXPECT_EQ(modes(), "600\n");
}

}  // namespace
}  // namespace causalgan
