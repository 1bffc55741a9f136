#include "cli/program.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

using DoctorCommand = ProgramTest;

TEST_F(DoctorCommand, PassesOnTheCpuAndSaysWhatItSkipped) {
  const auto report = nlohmann::json::parse(succeed("doctor --devices cpu --seconds 0.01 --json"));
  EXPECT_TRUE(report["cuda_built"].is_boolean());
  EXPECT_EQ(report["gpus"], report["devices"].size());
  std::map<std::string, std::string> results;
  for (const auto& check : report["checks"]) {
    results[check["name"]] = fmt::format("{}: {}", check["status"].get<std::string>(),
                                         check["detail"].get<std::string>());
  }
  for (const std::string model :
       {"the paper's controller with 2 critic updates", "CausalGAN", "modulated CausalGAN",
        "the editor", "CausalBEGAN", "the paper's CausalBEGAN at width 4"}) {
    EXPECT_THAT(results[model + ": several towers match one"], HasSubstr("passed: error"));
    EXPECT_EQ(results[model + ": captured steps match eager ones"], "skipped: no GPU is in use");
  }
  EXPECT_EQ(results["sums through MPI are exact"], "skipped: there is only one rank");
  ASSERT_EQ(report["throughput"].size(), 7);
  EXPECT_GT(report["throughput"][1]["steps_per_second"], 0);
}

TEST_F(DoctorCommand, RefusesAGpuThatIsNotThereAsTrainingDoes) {
  for (const std::string command : {"doctor", kQuick}) {
    const Outcome outcome = run(command + " --devices cuda:99");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(R"(no device "cuda:99". The devices are: cpu)"));
  }
}

}  // namespace
}  // namespace causalgan
