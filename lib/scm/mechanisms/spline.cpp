#include "causalgan/scm/mechanisms/spline.h"

#include <algorithm>
#include <cmath>

namespace causalgan {
namespace {

constexpr int kMiddleKnot = Spline::kKnots / 2;  // at z = 0

/// Where z lies: `along` (0 to 1) the segment that starts at knot `segment`, and `beyond` the
/// outer knots.
struct SplinePlace {
  int segment;
  float along;
  float beyond;

  explicit SplinePlace(float z) {
    // fmin and fmax, unlike std::clamp, keep a NaN from becoming an index.
    const float inside = std::fmin(std::fmax(z, Spline::kFirstKnot), -Spline::kFirstKnot);
    const float position = (inside - Spline::kFirstKnot) / Spline::kSpacing;
    segment = std::min(static_cast<int>(position), Spline::kKnots - 2);
    along = position - static_cast<float>(segment);
    beyond = z - inside;
  }

  /// The weights of the slopes at the segment's two ends. The weighted sum of those slopes is x(z)
  /// - x(the segment's start).
  std::array<float, 2> shares() const {
    const float upper = Spline::kSpacing * along * along / 2;
    return {Spline::kSpacing * along - upper + std::min(beyond, 0.0F),
            upper + std::max(beyond, 0.0F)};
  }
};

}  // namespace

Spline::Spline(float centre, const Slopes& slopes) : slopes_(slopes) {
  const auto rise = [&](int k) { return kSpacing * (slopes[k] + slopes[k + 1]) / 2; };
  heights_[kMiddleKnot] = centre;
  for (int k = kMiddleKnot; k + 1 < kKnots; ++k) heights_[k + 1] = heights_[k] + rise(k);
  for (int k = kMiddleKnot; k > 0; --k) heights_[k - 1] = heights_[k] - rise(k - 1);
}

float Spline::value(float z) const {
  const SplinePlace place(z);
  const auto [lower, upper] = place.shares();
  const int k = place.segment;
  return heights_[k] + lower * slopes_[k] + upper * slopes_[k + 1];
}

float Spline::noise(float x) const {
  if (x <= heights_.front()) return kFirstKnot + (x - heights_.front()) / slopes_.front();
  if (x >= heights_.back()) return -kFirstKnot + (x - heights_.back()) / slopes_.back();
  int k = 0;
  while (k + 2 < kKnots && heights_[k + 1] <= x) ++k;
  // The segment is a parabola. This form of its root stays exact when the slopes are equal.
  const float rise = x - heights_[k];
  const float squared =
      slopes_[k] * slopes_[k] + 2 * (slopes_[k + 1] - slopes_[k]) * rise / kSpacing;
  const float slope = std::sqrt(std::max(squared, kLeastSlope * kLeastSlope));
  return kFirstKnot + kSpacing * static_cast<float>(k) + 2 * rise / (slopes_[k] + slope);
}

float Spline::log_density(float x) const {
  const float z = noise(x);
  const SplinePlace place(z);
  const float lower = slopes_[place.segment];
  const float slope = lower + (slopes_[place.segment + 1] - lower) * place.along;
  return -z * z / 2 - kLogRootTwoPi - std::log(slope);
}

}  // namespace causalgan
