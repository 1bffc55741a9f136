#include "causalgan/core/random.h"

#include <gtest/gtest.h>

#include <set>

namespace causalgan {
namespace {

TEST(Random, MatchesSplitMix64sPublishedValues) {
  Random random(1234567);
  EXPECT_EQ(random.bits(), 6457827717110365317U);
  EXPECT_EQ(random.bits(), 3203168211198807973U);
  EXPECT_EQ(random.bits(), 9817491932198370423U);
}

TEST(Random, EveryPartOfTheKeyGivesAnotherStream) {
  std::set<std::uint64_t> seen;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    for (const Purpose purpose : {Purpose::shuffle, Purpose::flip}) {
      for (std::uint64_t step = 0; step < 10; ++step) {
        for (std::uint64_t row = 0; row < 10; ++row) {
          Random random(seed, purpose, step, row);
          seen.insert({random.bits(), random.bits()});
        }
      }
    }
  }
  EXPECT_EQ(seen.size(), 4000);
}

TEST(Random, HasTheMomentsOfItsDistributionsAcrossRows) {
  constexpr int kRows = 200'000;
  double uniform = 0;
  double uniform_squared = 0;
  double normal_squared = 0;
  double normal_fourth = 0;
  double neighbours = 0;
  double previous = 0;
  for (int row = 0; row < kRows; ++row) {
    Random random(0, Purpose::image_noise, 1, row);
    const double z = random.normal();
    const double u = random.uniform();
    uniform += u / kRows;
    uniform_squared += u * u / kRows;
    normal_squared += z * z / kRows;
    normal_fourth += z * z * z * z / kRows;
    neighbours += z * previous / kRows;
    previous = z;
  }
  EXPECT_NEAR(uniform, 0.5, 0.003);
  EXPECT_NEAR(uniform_squared, 1.0 / 3, 0.003);
  EXPECT_NEAR(normal_squared, 1, 0.015);
  EXPECT_NEAR(normal_fourth, 3, 0.1);
  EXPECT_NEAR(neighbours, 0, 0.01);
}

}  // namespace
}  // namespace causalgan
