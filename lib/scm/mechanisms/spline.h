#pragma once

#include <array>

namespace causalgan {

/// A stored network's head for a continuous node: the increasing function x(z) = centre + the
/// integral of a slope from 0 to z, of a standard normal z.
///
/// The slope is linear between evenly spaced knots and constant beyond them. Equal slopes give a
/// normal distribution; unequal ones give skew, heavy tails or several modes. Both x(z) and its
/// inverse have closed forms.
class Spline {
 public:
  static constexpr int kKnots = 9;
  static constexpr int kParameters = 1 + kKnots;  ///< the centre, then a slope for each knot
  static constexpr float kFirstKnot = -3;
  static constexpr float kSpacing = 0.75F;
  static constexpr float kLeastSlope = 2e-3F;  ///< a slope is this + softplus(an MLP's output)
  static constexpr float kLogRootTwoPi = 0.918938533F;

  using Slopes = std::array<float, kKnots>;

  Spline(float centre, const Slopes& slopes);

  /// The function x(z).
  float value(float z) const;
  /// Its inverse: the z that gives `x`.
  float noise(float x) const;
  float log_density(float x) const;

 private:
  Slopes slopes_;
  std::array<float, kKnots> heights_{};  // x at each knot
};

}  // namespace causalgan
