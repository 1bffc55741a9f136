#include "causalgan/scm/mechanisms/spline.h"

#include <gtest/gtest.h>

#include <cmath>

namespace causalgan {
namespace {

constexpr Spline::Slopes kUneven = {0.3F, 2, 0.1F, 0.5F, 1.5F, 0.2F, 0.2F, 3, 1};

TEST(Spline, EqualSlopesGiveANormalDistribution) {
  Spline::Slopes slopes;
  slopes.fill(2);
  const Spline spline(5, slopes);
  for (const float z : {-4.F, -0.3F, 0.F, 1.7F, 3.F, 6.F}) {
    EXPECT_NEAR(spline.value(z), 5 + 2 * z, 1e-5);
    EXPECT_NEAR(spline.log_density(5 + 2 * z), -z * z / 2 - std::log(2 * std::sqrt(2 * M_PI)),
                1e-5);
  }
}

TEST(Spline, IsInvertibleAndItsDensityIntegratesToOne) {
  const Spline spline(-1, kUneven);
  for (int i = -50; i <= 50; ++i) EXPECT_NEAR(spline.noise(spline.value(0.1F * i)), 0.1 * i, 1e-4);
  double mass = 0;
  for (int i = -10'000; i < 10'000; ++i) mass += 1e-3 * std::exp(spline.log_density(1e-3F * i));
  EXPECT_NEAR(mass, 1, 1e-3);
}

}  // namespace
}  // namespace causalgan
