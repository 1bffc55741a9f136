#pragma once

#include "causalgan/privacy/secure_random.h"

namespace causalgan {

/// The settings of DP-SGD, by which a private stage clips real rows' gradients and adds noise.
struct DpSgd {
  double clip;  ///< the largest norm of one row's contribution
  /// The noise's standard deviation, as a multiple of `clip`. With 0 there is no noise, and so no
  /// guarantee.
  double noise;
  SecureKey key;
};

// Two margins keep rounding from carrying a row past the clipping norm.

/// A gradient is clipped to this share of the clipping norm.
inline constexpr float kClipMargin = 1 - 0x1p-20F;
/// A squared norm that is computed from products of terms can come out too low when the terms
/// cancel. It is therefore raised by this share of the terms' own squared norms.
inline constexpr float kCancellationMargin = 0x1p-21F;

}  // namespace causalgan
