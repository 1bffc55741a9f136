#pragma once

#include <cmath>

namespace causalgan {

inline constexpr double kPointsPerDeviation = 0x1p16;

/// Adds `deviation` times `normal` to `sum`, and rounds the result to a grid. The gaps between
/// floating-point numbers can betray the value that noise was added to (Mironov 2012). So the noise
/// is added in doubles, and the grid is 2^36 times coarser than their gaps.
inline double noisy_and_snapped(double sum, double normal, double deviation) {
  const double spacing = deviation / kPointsPerDeviation;
  return std::rint(sum / spacing + normal * kPointsPerDeviation) * spacing;
}

}  // namespace causalgan
