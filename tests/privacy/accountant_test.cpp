#include "causalgan/privacy/accountant.h"
#include <cmath>
#include <numbers>
#include "support/files.h"

namespace causalgan {
namespace {

double epsilon_by(Accountant accountant, const Mechanism& mechanism, double delta) {
  return epsilon_of({&mechanism, 1}, delta, accountant);
}

double normal_below(double x) {
  return std::erfc(-x / std::numbers::sqrt2) / 2;
}

/// The exact delta of one Gaussian mechanism (Balle and Wang 2018).
double gaussian_delta(double noise, double epsilon) {
  return normal_below(0.5 / noise - epsilon * noise) -
         std::exp(epsilon) * normal_below(-0.5 / noise - epsilon * noise);
}

TEST(Accountants, MatchOpacus) {
  struct Case {
    Mechanism mechanism;
    double delta, rdp, prv_upper, prv_lower;
  };
  // Computed with Opacus 1.6.0.
  for (const Case& c : {Case{{256.0 / 60'000, 1.1, 14'063}, 1e-5, 2.596656, 2.391837, 2.371548},
                        Case{{128.0 / 60'000, 1, 450'000}, 1e-5, 9.969643, 9.287821, 9.266951},
                        Case{{1e-4, 0.5, 1000}, 1e-7, 3.713805, 1.953154, 1.932446},
                        Case{{0.9, 2, 20}, 1e-6, 12.122791, 11.391156, 11.370283}}) {
    EXPECT_NEAR(epsilon_by(Accountant::rdp, c.mechanism, c.delta), c.rdp, 1e-4 * c.rdp);
    EXPECT_THAT(epsilon_by(Accountant::prv, c.mechanism, c.delta),
                testing::AllOf(testing::Ge(c.prv_lower), testing::Le(c.prv_upper)));
  }
}

TEST(Accountants, PrvIsJustAboveTheExactEpsilonOfUnequalGaussians) {
  // Without sampling, they compose to one whose 1 / noise^2 is the sum of theirs.
  const std::array<Mechanism, 3> mechanisms = {{{1, 10, 75}, {1, 4, 4}, {0.5, 1, 0}}};
  for (const double delta : {1e-2, 1e-5, 1e-9}) {
    const double epsilon = epsilon_of(mechanisms, delta, Accountant::prv);
    EXPECT_LE(gaussian_delta(1, epsilon), delta);
    EXPECT_GT(gaussian_delta(1, epsilon - 0.002), delta);
  }
}

TEST(Accountants, PrvIsJustAboveTheExactEpsilonOfOneSampledStep) {
  const double epsilon = epsilon_by(Accountant::prv, {0.1, 0.7, 1}, 1e-5);
  const auto exact_delta = [](double e) {
    return 0.1 * gaussian_delta(0.7, std::log1p(std::expm1(e) / 0.1));
  };
  EXPECT_LE(exact_delta(epsilon), 1e-5);
  EXPECT_GT(exact_delta(epsilon - 0.002), 1e-5);
}

TEST(Accountants, StayFiniteAndOrderedAtTheExtremes) {
  for (const double rate : {1e-9, 1.0}) {
    for (const double noise : {kLeastNoise, 0.3, kMostNoise}) {
      for (const std::int64_t steps : {std::int64_t{1}, kMostPrivateSteps}) {
        const double prv = epsilon_by(Accountant::prv, {rate, noise, steps}, 1e-7);
        EXPECT_THAT(prv, testing::AllOf(testing::Ge(0), testing::Lt(HUGE_VAL)));
        if (rate == 1 && prv < 500) {
          EXPECT_LE(gaussian_delta(noise / std::sqrt(steps), prv), 1e-7) << noise << ' ' << steps;
        }
      }
    }
  }
}

TEST(Accountants, FindTheNoiseAndTheStepsForABudget) {
  for (const Accountant accountant : {Accountant::rdp, Accountant::prv}) {
    const double noise = noise_for(0.05, 200, 2, 1e-5, accountant);
    EXPECT_LE(epsilon_by(accountant, {0.05, noise, 200}, 1e-5), 2);
    EXPECT_GT(epsilon_by(accountant, {0.05, noise / 1.002, 200}, 1e-5), 2);
    EXPECT_EQ(steps_for(0.05, noise, 2, 1e-5, accountant), 200);
  }
  EXPECT_EQ(steps_for(1, 1, 0.1, 1e-5, Accountant::prv), 0);
  EXPECT_THAT([] { noise_for(1, 10, 1e-6, 1e-9, Accountant::rdp); },
              refuses("no noise gives epsilon 1e-06"));
}

TEST(Accountants, RefuseValuesOutOfRange) {
  EXPECT_THAT([] { epsilon_by(Accountant::prv, {1.5, 1, 1}, 1e-5); },
              refuses("sample rate is 1.5"));
  EXPECT_THAT([] { epsilon_by(Accountant::prv, {1, 0, 1}, 1e-5); }, refuses("noise is 0"));
  EXPECT_THAT([] { epsilon_by(Accountant::prv, {1, 1, 1}, 0); }, refuses("delta is 0"));
}

}  // namespace
}  // namespace causalgan
