#include "causalgan/engine/loop/checkpoints.h"
#include <gtest/gtest.h>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/engine/towers/objective.h"
#include "support/files.h"

namespace causalgan {
namespace {

TEST(Checkpoints, ThinningKeepsFewAndLeavesNoWideGap) {
  std::vector<std::int64_t> steps;
  for (std::int64_t newest = 10; newest <= 10'000; newest += 10) {
    steps.push_back(newest);
    for (const std::int64_t step : steps_to_thin(steps)) std::erase(steps, step);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      ASSERT_LE(steps[i] - (i == 0 ? 0 : steps[i - 1]),
                std::max<std::int64_t>(newest - steps[i], 10))
          << newest;
    }
  }
  EXPECT_LE(steps.size(), 20);
  EXPECT_EQ(steps[steps.size() - 3], 9980);
}

struct ManyOnes final : Objective {
  ManyOnes() {
    ParameterLayout layout;
    layout.add("weights", {1'000'000}, 1, 0);
    groups.emplace_back("only", layout, AdamOptions(), Random(1), at::kCPU);
  }
  std::unique_ptr<Replica> make_replica(const ReplicaState& /*state*/) const override {
    return nullptr;
  }
};

TEST(Checkpoints, HoldTheStateFromWhenTheirWritingBegan) {
  const TemporaryFolder folder;
  const Checkpoints checkpoints(folder.path(), "stage");
  ManyOnes objective;
  std::future<void> saving = checkpoints.start_saving(objective, {.step = 7}, 0, "");
  objective.groups[0].weights.fill_(2);
  saving.get();
  EXPECT_EQ(checkpoints.restore(objective).step, 7);
  EXPECT_THAT(values_of(objective.groups[0].weights), testing::Each(1));
}

TEST(Checkpoints, AFailureToWriteReachesTheCaller) {
  const TemporaryFolder folder;
  write_file_atomically(folder.path() / "taken", "");
  const Checkpoints checkpoints(folder.path() / "taken", "stage");
  std::future<void> saving = checkpoints.start_saving(ManyOnes(), {.step = 7}, 0, "");
  EXPECT_THAT([&] { saving.get(); },
              testing::ThrowsMessage<std::exception>(testing::HasSubstr("taken")));
}

}  // namespace
}  // namespace causalgan
