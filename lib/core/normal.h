#pragma once

#include <cmath>
#include <numbers>

namespace causalgan {

/// Returns P(Z > z) for a standard normal Z. The result is precise far into the upper tail.
inline double upper_tail(double z) {
  return std::erfc(z / std::numbers::sqrt2) / 2;
}

/// Returns P(low < Z < high) for a standard normal Z. The result is precise in both tails.
inline double normal_between(double low, double high) {
  return low < -high ? upper_tail(-high) - upper_tail(-low) : upper_tail(low) - upper_tail(high);
}

}  // namespace causalgan
