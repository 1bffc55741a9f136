#include "cli/program.h"

namespace causalgan {
namespace {

using PrivacyCommand = ProgramTest;

TEST_F(PrivacyCommand, ComputesWhicheverIsLeftOut) {
  const std::string command = "privacy --sample-rate 0.01 --delta 1e-5 ";
  const auto result = [&](const std::string& flags, const char* field) {
    return nlohmann::json::parse(succeed(command + flags + " --json"))[field].get<double>();
  };
  // Opacus 1.6.0 gives 2.1014 by RDP, and 1.818 to 1.838 by PRV.
  EXPECT_NEAR(result("--noise 1 --steps 1000", "epsilon"), 1.828, 0.01);
  EXPECT_NEAR(result("--epsilon 2.1014 --steps 1000 --accountant rdp", "noise"), 1, 0.002);
  EXPECT_EQ(result("--epsilon 2.1014 --noise 1 --accountant rdp", "steps"), 1000);
  expect_refusal(command + "--noise 1", "give two of");
}

}  // namespace
}  // namespace causalgan
