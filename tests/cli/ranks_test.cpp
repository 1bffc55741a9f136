#include "causalgan/core/ranks/session.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/nn/safetensors.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

/// In a script, `$M` is mpiexec, and `$T` the program with flags for a quick run on the CPU.
class SeveralRanks : public ProgramTest {
 protected:
  void SetUp() override {
    if (std::string_view(CAUSALGAN_MPIEXEC).empty()) GTEST_SKIP() << "this build has no MPI";
  }

  /// `$A` has the flags of the adversarial controller.
  Outcome launch(const std::string& script) const {
    // The variables are for Open MPI, which would refuse root, and more ranks than cores.
    return shell(
        fmt::format("export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
                    "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe\n"
                    "M='{}'; T=\"$P {} --devices cpu --log-every 1\"\n"
                    "echo bright >binary.txt; A='--graph binary.txt --controller-loss wgan-gp "
                    "--critic-updates 1'\n{}",
                    CAUSALGAN_MPIEXEC, kQuick, script));
  }

  void expect_success(const std::string& script) const {
    const Outcome outcome = launch(script);
    EXPECT_EQ(outcome.status, 0) << script << '\n' << outcome.err;
  }

  /// Starts a long run on two ranks, and once it has a checkpoint, sends `signal` to rank 1.
  Outcome signal_second_rank(const std::string& signal) const {
    return launch(fmt::format(R"(
      LONG="$T --steps 1000000 --checkpoint-every 3 --out run"
      $M -n 1 $LONG : -n 1 sh -c "echo \$\$ >second; exec $LONG" &
      until ls run/checkpoints/image-*.safetensors >/dev/null 2>&1 || ! kill -0 $!; do sleep 0.05; done
      kill -{} $(cat second); wait $!)",
                              signal));
  }

  /// The run must go on from a checkpoint, in a single process.
  void expect_resumable() const {
    const Outcome resumed = run("train --resume --out run --minutes 1e-9");
    EXPECT_EQ(resumed.status, 0) << resumed.err;
    EXPECT_THAT(resumed.err, HasSubstr("image: resuming after step"));
  }

  void expect_same_losses(const std::string& run, const std::string& reference) const {
    for (const char* stage : {"controller", "image"}) {
      const auto actual = metrics(run, stage);
      const auto expected = metrics(reference, stage);
      ASSERT_EQ(actual.size(), expected.size()) << run << ", " << stage;
      ASSERT_GE(expected.size(), 4);
      for (std::size_t i = 0; i < expected.size(); ++i) {
        EXPECT_EQ(actual[i]["rows_seen"], expected[i]["rows_seen"]);
        for (const auto& [name, value] : expected[i]["loss"].items()) {
          EXPECT_NEAR(actual[i]["loss"][name].get<double>(), value.get<double>(), 1e-4)
              << run << ", " << stage << " step " << i + 1 << ", " << name;
        }
      }
    }
  }

  static int occurrences(const std::string& text, const std::string& part) {
    int count = 0;
    for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
    return count;
  }
};

TEST_F(SeveralRanks, LogTheLossesOfOneTowerAlsoWithFewerRowsThanRanks) {
  for (const int batch : {16, 2, 1}) {
    expect_success(fmt::format(R"(
      rm -rf one two three; T="$T $A --steps 4 --batch-size {}"
      $T --towers 1 --out one && $M -n 2 $T --towers 2 --out two && $M -n 3 $T --towers 1 --out three)",
                               batch));
    expect_same_losses("two", "one");
    expect_same_losses("three", "one");
  }
}

// A sum of two terms is the same in either order, so nothing may differ.
TEST_F(SeveralRanks, DivideTheOptimiserAndStillSaveWhatTwoTowersDo) {
  expect_success(R"(
    T="$T --width 8 --steps 9 --editor --editor-steps 9 --checkpoint-every 5"
    $T --towers 2 --threads 2 --out towers && $M -n 2 $T --towers 1 --threads 1 --out ranks)");
  for (const std::string name : {"image-00000005", "image-00000009", "editor-00000009"}) {
    const auto tensors_of = [&](const std::string& run) {
      return TensorFile::load(scratch / run / "checkpoints" / (name + ".safetensors")).tensors;
    };
    const auto actual = tensors_of("ranks");
    int bases = 0;
    for (const auto& [key, expected] : tensors_of("towers")) {
      EXPECT_TRUE(actual.at(key).equal(expected)) << name << ", " << key;
      bases += occurrences(key, "/basis/");
    }
    EXPECT_GT(bases, 10);
  }
}

TEST_F(SeveralRanks, ShareTheBatchByTowersAndSpeakOnce) {
  const Outcome plan =
      launch("T=\"$T --dry-run --json\"; $M -n 1 $T --towers 1 : -n 1 $T --towers 2");
  EXPECT_EQ(nlohmann::json::parse(plan.out)["stages"]["image"]["tower_batches"],
            nlohmann::json({6, 5, 5}));

  const Outcome outcome = launch("$M -n 3 $T --steps 2");
  EXPECT_EQ(occurrences(outcome.out, "Finished runs/001"), 1);
  EXPECT_EQ(occurrences(outcome.err, "image step 2/2"), 1);
  EXPECT_FALSE(fs::exists(scratch / "runs/002"));
  EXPECT_EQ(split(trim(launch("$M -n 2 $P sample runs/001 -n 3").out), '\n').size(), 1 + 3);
}

TEST_F(SeveralRanks, ResumeWhatAnotherCountSavedThoughOnlyRankZeroSeesTheFolder) {
  // The learning rates of dcgan do not depend on --steps, which lets it stop where the test wants.
  expect_success(R"(
    T="$T $A --model dcgan"
    $T --towers 1 --steps 6 --out one &&
    $T --towers 3 --minutes 1e-9 --out moved &&
    mkdir elsewhere && R="$PWD/$P train --resume --devices cpu --out moved" &&
    $M -n 1 $R --steps 2 : -n 1 -wdir elsewhere $R --steps 2 &&
    $M -n 1 $R --steps 4 : -n 2 -wdir elsewhere $R --steps 4 &&
    $R --steps 6 --towers 2)");
  expect_same_losses("moved", "one");
  EXPECT_TRUE(fs::is_empty(scratch / "elsewhere"));
}

TEST_F(SeveralRanks, AreRefusedOnceIfTheirOptionsOrDataDiffer) {
  expect_success(R"(cp -r data relabelled && sed -i 's/^0.png,0/0.png,1/' relabelled/metadata.csv &&
                    cp -r data repainted && cp data/1.png repainted/0.png)");
  for (const auto& [flags, difference] :
       {std::pair{"--seed 1", "options.seed is 0 on rank 0 but 1 on rank 1"},
        {"--resume", "--resume is absent on rank 0 but given on rank 1"},
        {"--data relabelled", "data.labels_hash"},
        {"--data repainted", "the pictures' hash"}}) {
    const Outcome outcome =
        launch(fmt::format("T=\"$T --steps 1 --out run\"; $M -n 1 $T : -n 1 $T {}", flags));
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_EQ(occurrences(outcome.err, difference), 1) << outcome.err;
    EXPECT_FALSE(fs::exists(scratch / "run"));
  }
}

TEST_F(SeveralRanks, EndWithTheCauseIfOneOfThemFails) {
  const Outcome outcome = launch("$M -n 1 $T : -n 1 $T --data nowhere");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, testing::ContainsRegex("error: rank 1: [^\n]*nowhere"));
}

TEST_F(SeveralRanks, AllSaveAndStopIfOneIsSignalledOrOutOfTime) {
  const Outcome signalled = signal_second_rank("TERM");
  EXPECT_EQ(signalled.status, 130) << signalled.err;
  EXPECT_THAT(signalled.out, HasSubstr("Stopped and saved"));

  const Outcome timed = launch("T=\"$T $A --out timed\"; $M -n 1 $T : -n 1 $T --minutes 1e-9");
  EXPECT_EQ(timed.status, 0) << timed.err;
  EXPECT_THAT(timed.out, HasSubstr("Stopped and saved timed at controller step 1."));
}

TEST_F(SeveralRanks, EndIfOneIsKilledAndTheCheckpointIsIntact) {
  EXPECT_NE(signal_second_rank("KILL").status, 0);
  expect_resumable();
}

TEST_F(SeveralRanks, EndIfOneFreezesWhichNoLauncherNotices) {
  setenv("CAUSALGAN_RANK_TIMEOUT", "3", 1);
  const Outcome outcome = signal_second_rank("STOP");
  unsetenv("CAUSALGAN_RANK_TIMEOUT");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("rank 1 has given no sign of life"));
  expect_resumable();
}

TEST_F(SeveralRanks, PassTheDoctorsChecks) {
  const Outcome outcome = launch("$M -n 2 $P doctor --devices cpu --seconds 0");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_EQ(occurrences(outcome.out, "passed   sums through MPI are exact"), 1);
}

using Launcher = ProgramTest;

TEST_F(Launcher, TasksThatMpiCannotJoinAreRefusedUnlessTheyAreMeantToBeSeparate) {
  const std::string command = fmt::format("$P {} --dry-run", kQuick);
  const Outcome refused = shell("SLURM_STEP_NUM_TASKS=4 " + command);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("srun started 4 processes"));
  EXPECT_EQ(shell("SLURM_STEP_NUM_TASKS=4 CAUSALGAN_MPI=off " + command).status, 0);
  EXPECT_EQ(shell("SLURM_NTASKS=4 " + command).status, 0);  // a batch script without srun
}

TEST_F(Launcher, PmixIsRefusedWithTheRemedyBeforeMpichCanAbort) {
  if (mpi_version().find("MPICH") == std::string::npos)
    GTEST_SKIP() << "this build's MPI is not MPICH";
  const std::string command = fmt::format("$P {} --dry-run", kQuick);
  const Outcome refused = shell("PMIX_NAMESPACE=slurm.1 SLURM_STEP_NUM_TASKS=2 " + command);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("scripts/env mpiexec"));
  const Outcome joined = shell("PMIX_NAMESPACE=slurm.1 " CAUSALGAN_MPIEXEC " -n 2 " + command);
  EXPECT_EQ(joined.status, 0) << joined.err;
  EXPECT_THAT(joined.out, HasSubstr("2 on 1 machine"));
}

}  // namespace
}  // namespace causalgan
