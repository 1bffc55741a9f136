#pragma once

#include <cmath>
#include <numbers>

namespace causalgan {

/// P(Z > z) of a standard normal Z, which is precise far into the upper tail.
inline double upper_tail(double z) {
  return std::erfc(z / std::numbers::sqrt2) / 2;
}

/// P(low < Z < high), which is precise in both tails.
inline double normal_between(double low, double high) {
  return low < -high ? upper_tail(-high) - upper_tail(-low) : upper_tail(low) - upper_tail(high);
}

}  // namespace causalgan
