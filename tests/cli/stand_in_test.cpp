#include "causalgan/core/text.h"
#include "causalgan/data/images/image.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Runs the program with two stand-ins for GPUs; see stand_in/stand_in.h.
class StandInProgram : public ProgramTest {
 protected:
  StandInProgram() { program = CAUSALGAN_STAND_IN_PROGRAM; }

  /// Runs a command that must succeed, and returns the stand-in's counts for each process.
  std::vector<nlohmann::json> counts_of(const std::string& command) {
    last = shell("rm -f counts; export CAUSALGAN_STAND_IN_LOG=counts; " + command);
    EXPECT_EQ(last.status, 0) << command << '\n' << last.err;
    std::vector<nlohmann::json> counts;
    for (const std::string& line : split(trim(file("counts")), '\n'))
      counts.push_back(nlohmann::json::parse(line));
    return counts;
  }

  /// Trains on both stand-ins and on the CPU, and expects the same losses at each stage's first
  /// step.
  void expect_same_as_cpu(const std::string& flags, const std::vector<std::string>& stages) {
    const std::string command = "$P train --steps 14 --batch-size 6 --width 4 --blocks 1 " + flags;
    const nlohmann::json counts = counts_of(command + " --out gpus").front();
    EXPECT_EQ(counts["open"], nlohmann::json({true, true}));
    EXPECT_THAT(last.err,
                testing::AllOf(Not(HasSubstr("eagerly")), Not(HasSubstr("does without"))));
    counts_of(command + " --devices cpu --out cpu");
    for (const std::string& stage : stages) {
      const nlohmann::json expected = metrics("cpu", stage).front()["loss"];
      const nlohmann::json found = metrics("gpus", stage).front()["loss"];
      ASSERT_FALSE(expected.empty()) << stage;
      for (const auto& [name, value] : expected.items())
        EXPECT_NEAR(found[name], value, 0.02 * (1 + std::abs(value.get<double>())))
            << stage << name;
    }
  }

  void expect_same_image(const std::string& one, const std::string& other) const {
    const Image a = decode_image(file(one));
    const Image b = decode_image(file(other));
    EXPECT_TRUE(std::ranges::equal(a.pixels, b.pixels, [](int x, int y) {
      return std::abs(x - y) <= 1;
    })) << one;
  }

  static std::string mpiexec() { return CAUSALGAN_MPIEXEC; }

  Outcome last;
};

TEST_F(StandInProgram, PassesEveryCheckOfTheDoctor) {
  // Two GPUs of one kind round alike. The stand-ins' LAPACK does so only with equal threads.
  const auto result = nlohmann::json::parse(succeed("doctor --seconds 0 --threads 1 --json"));
  for (const nlohmann::json& check : result.at("checks")) {
    const bool needs_ranks = check["name"].get<std::string>().find("MPI") != std::string::npos;
    EXPECT_EQ(check["status"], needs_ranks ? "skipped" : "passed") << check;
  }
}

TEST_F(StandInProgram, TrainsEveryStageOfAPlainRun) {
  expect_same_as_cpu(
      "--graph graph.dot --data data --editor-steps 14 --editor-width 4 --editor-blocks 1",
      {"image", "editor"});
  EXPECT_EQ(json_file("gpus/run.json")["invocation"]["precision"], "tf32");
}

TEST_F(StandInProgram, TrainsEveryStageOfAPrivateRun) {
  expect_same_as_cpu(
      "--graph big_causal_graph --data demo --image-size 16 --dp-epsilon 5 --dp-insecure-seed 1 "
      "--dp-start-steps 5 --editor-steps 3 --editor-width 2 --editor-blocks 0",
      {"start", "image", "editor"});
}

TEST_F(StandInProgram, TrainsTheOtherModelsAndResumesThem) {
  for (const std::string model :
       {"dcgan", "began", "dcgan --preset paper", "began --preset paper"}) {
    const std::string flags =
        "train --graph male_causes_mustache --data demo --image-size 16 --crop 0 --width 4 "
        "--batch-size 4 --controller-steps 4 --deterministic --model " +
        model;
    EXPECT_EQ(shell("rm -rf whole parts").status, 0);
    succeed(flags + " --steps 4 --out whole");
    succeed(flags + " --steps 2 --out parts");
    succeed("train --resume --deterministic --steps 4 --out parts");
    EXPECT_TRUE(file("whole/generator.safetensors") == file("parts/generator.safetensors"))
        << model;
  }
}

TEST_F(StandInProgram, TheCommandsComputeOnTheNamedGpuAloneAndAgreeWithTheCpu) {
  train("--steps 3 --editor-steps 2 --editor-width 4 --devices cpu --out run");
  const std::vector<std::pair<std::string, std::string>> commands = {
      {"sample run -n 3", "000002.png"},
      {"counterfactual run --do bright=1 -n 3", "sheet.png"},
      {"counterfactual run --do bright=1 -n 3 --data data", "sheet.png"},
      {"counterfactual run --do bright=1 -n 3 --data data --full-size", "sheet.png"},
      {"eval run --classifier-steps 2", "nearest.png"},
      {"figures run --of bright", "bright-do.png"}};
  for (const auto& [command, image] : commands) {
    const std::string start = "rm -rf gpu; $P " + command + " --threads 1 --out gpu/ --devices ";
    EXPECT_EQ(counts_of(start + "cpu && rm -rf cpu && mv gpu cpu").front()["launches"], 0);
    const nlohmann::json counts = counts_of(start + "cuda:1").front();
    EXPECT_EQ(counts["open"], nlohmann::json({false, true})) << command;
    expect_same_image("gpu/" + image, "cpu/" + image);
  }
  EXPECT_EQ(counts_of("$P sample run").front()["launches"], 0);
  expect_refusal("sample run --devices cuda:2", "cpu, cuda:0, cuda:1");
}

TEST_F(StandInProgram, EachGpuThatGetsATowerAddsToTheDefaultBatch) {
  const auto batch_with = [&](const std::string& flags) {
    return nlohmann::json::parse(
        succeed("train --dry-run --json " + flags))["stages"]["image"]["global_batch"];
  };
  EXPECT_EQ(batch_with(""), 128);
  EXPECT_EQ(batch_with("--towers 1"), 64);
  EXPECT_EQ(batch_with("--towers 4"), 128);
  EXPECT_EQ(batch_with("--devices cpu"), 16);
}

TEST_F(StandInProgram, NamingGpusLeavesASmallScmOnTheCpu) {
  const auto stages_with = [&](const std::string& flags) {
    return nlohmann::json::parse(train("--dry-run --json --devices cuda:1 " + flags))["stages"];
  };
  EXPECT_EQ(stages_with("")["controller"]["devices"], nlohmann::json({"cpu"}));
  EXPECT_EQ(stages_with("")["image"]["devices"], nlohmann::json({"cuda:1"}));
  scratch.write("graph.dot", "digraph { bright }");
  EXPECT_EQ(
      stages_with("--controller-loss wgan-gp --controller-impl autograd")["controller"]["devices"],
      nlohmann::json({"cuda:1"}));
}

TEST_F(StandInProgram, AKernelThatFailsItsCheckIsLeftOutWithAWarning) {
  const std::string command = std::string("$P ") + kQuick + " --steps 1 --devices cuda:0 --out ";
  const std::int64_t all = counts_of(command + "sound").front()["fused_launches"];
  const std::int64_t fewer =
      counts_of("CAUSALGAN_STAND_IN_BREAKS_MODULATION=1 " + command + "broken")
          .front()["fused_launches"];
  EXPECT_THAT(last.err, HasSubstr("GPU 0 does without the fused kernels for modulation"));
  EXPECT_TRUE(0 < fewer && fewer < all);
  expect_same_image("sound/samples/do_vs_given.png", "broken/samples/do_vs_given.png");
  EXPECT_EQ(counts_of(command + "plain --no-fused-kernels").front()["fused_launches"], 0);
}

TEST_F(StandInProgram, EachRankOpensOnlyItsOwnGpu) {
  if (mpiexec().empty()) GTEST_SKIP() << "this build has no MPI";
  const auto counts = counts_of(mpiexec() + " -n 2 $P " + kQuick + " --steps 6 --towers 2");
  ASSERT_EQ(counts.size(), 2);
  EXPECT_THAT(
      (std::vector{counts[0]["open"], counts[1]["open"]}),
      testing::UnorderedElementsAre(nlohmann::json({true, false}), nlohmann::json({false, true})));
  EXPECT_THAT(last.err, Not(HasSubstr("slower way")));
}

TEST_F(StandInProgram, RanksThatCannotSeeEachOthersGpusDoWithoutNccl) {
  if (mpiexec().empty()) GTEST_SKIP() << "this build has no MPI";
  counts_of(mpiexec() + " -n 2 sh -c 'CAUSALGAN_STAND_IN_GPUS=$PMI_RANK exec \"$@\"' - $P " +
            kQuick + " --steps 2");
  EXPECT_THAT(last.err, HasSubstr("--gpus-per-node"));
}

}  // namespace
}  // namespace causalgan
