#include "causalgan/scm/mechanisms/mixture.h"

#include <gtest/gtest.h>

#include <map>

#include "causalgan/core/normal.h"
#include "causalgan/core/random.h"

namespace causalgan {
namespace {

Variable amount(const ValueTraits& traits) {
  return {"x", {}, NodeKind::continuous, {}, {0, 30}, 8, 5, true, traits};
}

Mixture::Head random_head(std::uint64_t seed) {
  Mixture::Head head;
  Random random(seed);
  for (double& output : head) output = random.uniform(-1, 0.5);
  return head;
}

TEST(Mixture, ItsDerivativesMatchFiniteDifferences) {
  constexpr double kStep = 1e-5;
  for (const ValueTraits& traits :
       {ValueTraits{}, {.masses = {0, 20}, .outliers = {999}}, {.masses = {20}, .step = 1}}) {
    const Variable node = amount(traits);
    for (const MixtureForm form : {MixtureForm{1, false}, {3, false}, {2, true}}) {
      const Mixture mixture(node, form);
      const int size = mixture.outputs();
      for (const double x : {0.0, 3.0, 20.0, 30.0, traits.outliers.empty() ? 7.0 : 999.0}) {
        const Mixture::Place place = mixture.locate(node.standardise(x));
        const Mixture::Head head = random_head(1);
        Mixture::Head gradient;
        std::vector<double> hessian(size * size);
        mixture.log_probability(head.data(), place, gradient.data(), hessian.data());
        for (int a = 0; a < size; ++a) {
          std::array<Mixture::Head, 2> moved = {head, head};
          moved[0][a] += kStep;
          moved[1][a] -= kStep;
          std::array<Mixture::Head, 2> slopes;
          const double rise = mixture.log_probability(moved[0].data(), place, slopes[0].data()) -
                              mixture.log_probability(moved[1].data(), place, slopes[1].data());
          EXPECT_NEAR(gradient[a], rise / (2 * kStep), 1e-5 * (1 + std::abs(gradient[a]))) << x;
          for (int b = 0; b < size; ++b) {
            const double bend = (slopes[0][b] - slopes[1][b]) / (2 * kStep);
            EXPECT_NEAR(hessian[a * size + b], bend, 1e-4 * (1 + std::abs(bend))) << x;
          }
        }
      }
    }
  }
}

TEST(Mixture, OneComponentIsARoundedAndClampedNormal) {
  const Variable node = amount({.step = 1});
  const Mixture mixture(node, {1, false});
  const Mixture::Head head{};  // This has the node's own mean of 8 and deviation of 5.
  const auto mass = [&](double low, double high) {
    return mixture.mass(head.data(), node.standardise(low), node.standardise(high));
  };
  EXPECT_NEAR(mass(10, 10), normal_between(0.3, 0.5), 1e-5);
  EXPECT_NEAR(mass(0, 0), upper_tail(1.5), 1e-5);
  EXPECT_NEAR(mass(9.2, 11.9), normal_between(0.3, 0.7), 1e-5);
  EXPECT_EQ(mass(9.2, 9.8), 0);
}

TEST(Mixture, ItsDrawsProbabilitiesMassesAndMeanAgree) {
  constexpr int kDraws = 40'000;
  const Variable node = amount({.masses = {0, 20}, .step = 1, .outliers = {500, 500, 999}});
  for (const bool logarithmic : {false, true}) {
    const Mixture mixture(node, {2, logarithmic});
    const Mixture::Head head = random_head(2);
    std::map<float, double> shares;
    for (int i = 0; i < kDraws; ++i)
      shares[mixture.draw(head.data(), (i + 0.5) / kDraws)] += 1.0 / kDraws;
    double total = 0;
    double sum = 0;
    double inside = 0;
    for (const auto& [value, share] : shares) {
      const double probability =
          std::exp(mixture.log_probability(head.data(), mixture.locate(value)));
      EXPECT_NEAR(share, probability, 2e-4) << node.format(value);
      EXPECT_NEAR(mixture.mass(head.data(), value, value), probability, 1e-6);
      total += probability;
      sum += value <= mixture.high() ? share * value : 0;
      inside += value <= mixture.high() ? share : 0;
    }
    EXPECT_NEAR(total, 1, 1e-3);
    EXPECT_NEAR(mixture.mean(head.data()).first, sum / inside, 1e-3);
  }
}

TEST(Mixture, ACounterfactualKeepsItsRank) {
  const Variable plain = amount({});
  const Mixture::Head before = {0, std::log(0.2)};
  const Mixture::Head after = {1, std::log(0.4)};
  for (const float z : {-4.0F, -0.5F, 1.0F, 7.0F}) {
    EXPECT_NEAR(Mixture(plain, {1}).same_rank(before.data(), 0.2F * z, after.data(), 0.3),
                1 + 0.4 * z, 1e-3);
  }

  // If zeros fall from a half to a quarter, the upper half of them become positive.
  const Variable node = amount({.masses = {0}});
  const Mixture::Head often = {1, std::log(0.2), 0, 0};
  const Mixture::Head seldom = {1, std::log(0.2), std::log(3), 0};
  const float zero = node.standardise(0);
  EXPECT_EQ(Mixture(node, {1}).same_rank(often.data(), zero, seldom.data(), 0.49), zero);
  EXPECT_GT(Mixture(node, {1}).same_rank(often.data(), zero, seldom.data(), 0.51), 0);
}

}  // namespace
}  // namespace causalgan
