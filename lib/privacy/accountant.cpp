#include "causalgan/privacy/accountant.h"
#include <algorithm>
#include <cmath>
#include <vector>
#include "causalgan/causalgan.h"
#include "causalgan/privacy/bounds.h"

namespace causalgan {
namespace {

constexpr double kSearchTolerance = 1.001;

void require_valid(const Mechanism& mechanism) {
  if (!(mechanism.sample_rate > 0) || mechanism.sample_rate > 1) {
    throw InputError("the sample rate is {}; it must be above 0 and at most 1",
                     mechanism.sample_rate);
  }
  if (!(mechanism.noise >= kLeastNoise) || mechanism.noise > kMostNoise) {
    throw InputError("the noise is {}; it must be from {} to {}", mechanism.noise, kLeastNoise,
                     kMostNoise);
  }
  if (mechanism.steps < 0) throw InputError("{} steps cannot be accounted for", mechanism.steps);
}

std::vector<Mechanism> joined(std::span<const Mechanism> others, const Mechanism& last) {
  std::vector<Mechanism> all(others.begin(), others.end());
  all.push_back(last);
  return all;
}

}  // namespace

double privacy_loss(const Mechanism& mechanism, double output) {
  const double q = mechanism.sample_rate;
  const double if_sampled = (output - 0.5) / (mechanism.noise * mechanism.noise);
  if (q == 1) return if_sampled;
  // Both branches compute log(1 - q + q exp(if_sampled)). The second form cannot overflow.
  if (if_sampled < 30) return std::log1p(q * std::expm1(if_sampled));
  return if_sampled + std::log(q + (1 - q) * std::exp(-if_sampled));
}

double epsilon_of(std::span<const Mechanism> mechanisms, double delta, Accountant accountant) {
  if (!(delta > 0) || delta >= 1)
    throw InputError("delta is {}; it must lie between 0 and 1", delta);
  std::ranges::for_each(mechanisms, require_valid);
  std::vector<Mechanism> taken(mechanisms.begin(), mechanisms.end());
  std::erase_if(taken, [](const Mechanism& mechanism) { return mechanism.steps == 0; });
  if (taken.empty()) return 0;
  const double by_rdp = rdp_epsilon(taken, delta);
  return accountant == Accountant::rdp ? by_rdp : std::min(by_rdp, prv_epsilon(taken, delta));
}

double noise_for(double sample_rate, std::int64_t steps, double epsilon, double delta,
                 Accountant accountant, std::span<const Mechanism> others) {
  const auto spent = [&](double noise) {
    return epsilon_of(joined(others, {sample_rate, noise, steps}), delta, accountant);
  };
  if (const double least = spent(kMostNoise); !(least <= epsilon)) {
    throw InputError("no noise gives epsilon {}: the least that this accountant can show is {:.3g}",
                     epsilon, least);
  }
  double too_little = kLeastNoise;
  double enough = kMostNoise;
  while (enough > too_little * kSearchTolerance) {
    const double noise = std::sqrt(too_little * enough);
    (spent(noise) <= epsilon ? enough : too_little) = noise;
  }
  return enough;
}

std::int64_t steps_for(double sample_rate, double noise, double epsilon, double delta,
                       Accountant accountant, std::span<const Mechanism> others) {
  const auto fits = [&](std::int64_t steps) {
    return epsilon_of(joined(others, {sample_rate, noise, steps}), delta, accountant) <= epsilon;
  };
  std::int64_t within = 0;
  std::int64_t beyond = 1;
  for (; fits(beyond); beyond = std::min(8 * beyond, kMostPrivateSteps)) {
    if (beyond == kMostPrivateSteps) return beyond;
    within = beyond;
  }
  while (beyond > within + 1 &&
         static_cast<double>(beyond) > static_cast<double>(within) * kSearchTolerance) {
    const std::int64_t steps = (within + beyond) / 2;
    (fits(steps) ? within : beyond) = steps;
  }
  return within;
}

}  // namespace causalgan
