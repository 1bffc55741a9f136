#pragma once

#include <cstdint>
#include <span>

namespace causalgan {

/// A number of steps of the subsampled Gaussian mechanism. Each step takes every row with
/// probability `sample_rate`, sums the rows' clipped gradients, and adds Gaussian noise whose
/// standard deviation is `noise` times the clipping norm.
struct Mechanism {
  double sample_rate = 1;
  double noise = 1;
  std::int64_t steps = 0;
};

enum class Accountant {
  prv,  ///< composes the privacy loss's distribution numerically; nearly exact
  rdp,  ///< composes Renyi divergences; looser
};

constexpr const char* accountant_name(Accountant accountant) {
  return accountant == Accountant::prv ? "prv" : "rdp";
}

/// Returns an upper bound on the epsilon of all the mechanisms together, for adding or removing one
/// row. Like noise_for and steps_for, it throws InputError for a sample rate, a noise or a delta
/// that is out of range.
double epsilon_of(std::span<const Mechanism> mechanisms, double delta, Accountant accountant);

/// Returns the least noise, to within 0.1%, with which `steps` steps and the `others` together stay
/// within `epsilon`. Throws InputError if no noise is enough.
double noise_for(double sample_rate, std::int64_t steps, double epsilon, double delta,
                 Accountant accountant, std::span<const Mechanism> others = {});

inline constexpr std::int64_t kMostPrivateSteps = 1'000'000'000;

/// Returns the most steps, to within 0.1%, that together with the `others` stay within `epsilon`.
/// The result is from 0 to kMostPrivateSteps.
std::int64_t steps_for(double sample_rate, double noise, double epsilon, double delta,
                       Accountant accountant, std::span<const Mechanism> others = {});

inline constexpr double kLeastNoise = 0.05;
inline constexpr double kMostNoise = 1e6;

}  // namespace causalgan
