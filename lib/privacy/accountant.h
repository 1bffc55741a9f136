#pragma once

#include <cstdint>
#include <span>

namespace causalgan {

/// Steps of the subsampled Gaussian mechanism. Each takes every row with probability `sample_rate`,
/// sums their clipped gradients, and adds noise of `noise` times the clipping norm.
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

/// An upper bound on the epsilon of all the mechanisms together, for adding or removing one row.
/// Like the next two, it throws InputError for a rate, a noise or a delta that is out of range.
double epsilon_of(std::span<const Mechanism> mechanisms, double delta, Accountant accountant);

/// The least noise, to within 0.1%, that keeps that many steps and the `others` within `epsilon`.
/// Throws InputError if none does.
double noise_for(double sample_rate, std::int64_t steps, double epsilon, double delta,
                 Accountant accountant, std::span<const Mechanism> others = {});

inline constexpr std::int64_t kMostPrivateSteps = 1'000'000'000;

/// The most steps that stay within `epsilon`, to within 0.1%: from 0 to kMostPrivateSteps.
std::int64_t steps_for(double sample_rate, double noise, double epsilon, double delta,
                       Accountant accountant, std::span<const Mechanism> others = {});

inline constexpr double kLeastNoise = 0.05;
inline constexpr double kMostNoise = 1e6;

}  // namespace causalgan
