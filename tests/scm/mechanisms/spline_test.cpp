#include "causalgan/scm/mechanisms/spline.h"

#include <gtest/gtest.h>

#include <cmath>

namespace causalgan {
namespace {

constexpr Spline::Slopes kUneven = {0.3F, 2, 0.1F, 0.5F, 1.5F, 0.2F, 0.2F, 3, 1};

float log_density(const Spline& spline, float x) {
  return spline.score(spline.noise(x)).log_density;
}

TEST(Spline, EqualSlopesGiveANormalDistribution) {
  Spline::Slopes slopes;
  slopes.fill(2);
  const Spline spline(5, slopes);
  for (const float z : {-4.F, -0.3F, 0.F, 1.7F, 3.F, 6.F}) {
    EXPECT_NEAR(spline.value(z), 5 + 2 * z, 1e-5);
    EXPECT_NEAR(log_density(spline, 5 + 2 * z), -z * z / 2 - std::log(2 * std::sqrt(2 * M_PI)),
                1e-5);
  }
}

TEST(Spline, IsInvertibleAndItsDensityIntegratesToOne) {
  const Spline spline(-1, kUneven);
  for (int i = -50; i <= 50; ++i) EXPECT_NEAR(spline.noise(spline.value(0.1F * i)), 0.1 * i, 1e-4);
  double mass = 0;
  for (int i = -10'000; i < 10'000; ++i) mass += 1e-3 * std::exp(log_density(spline, 1e-3F * i));
  EXPECT_NEAR(mass, 1, 1e-3);
}

TEST(Spline, ScoreMatchesFiniteDifferences) {
  constexpr float kStep = 1e-3F;
  const Spline spline(-1, kUneven);
  for (const float z : {-3.5F, -1.9F, -0.4F, 0.3F, 1.9F, 3.6F}) {
    const float x = spline.value(z);
    const auto expect_near = [&](float actual, const Spline& above, const Spline& below) {
      const float expected = (log_density(above, x) - log_density(below, x)) / (2 * kStep);
      EXPECT_NEAR(actual, expected, 0.01 * (1 + std::abs(expected))) << "z = " << z;
    };
    expect_near(spline.score(z).by_centre, Spline(-1 + kStep, kUneven),
                Spline(-1 - kStep, kUneven));
    for (int k = 0; k < Spline::kKnots; ++k) {
      Spline::Slopes above = kUneven;
      Spline::Slopes below = kUneven;
      above[k] += kStep;
      below[k] -= kStep;
      expect_near(spline.score(z).by_slope[k], Spline(-1, above), Spline(-1, below));
    }
  }
}

}  // namespace
}  // namespace causalgan
