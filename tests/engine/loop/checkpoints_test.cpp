#include "causalgan/engine/loop/checkpoints.h"
#include <gtest/gtest.h>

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

}  // namespace
}  // namespace causalgan
