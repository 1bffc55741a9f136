#pragma once

#include "privacy/secure_random.h"

namespace causalgan {

/// How a private stage treats real rows.
struct DpSgd {
  double clip;   ///< the largest norm of one row's contribution
  double noise;  ///< the noise's deviation, in clipping norms; 0 for none, and so no guarantee
  SecureKey key;
};

// Two margins keep rounding from carrying a row past the clipping norm.

/// A clipped gradient has this share of the norm.
inline constexpr float kClipMargin = 1 - 0x1p-20F;
/// A squared norm that comes from products of terms, which may cancel, is raised by this share of
/// the terms' own squared norms.
inline constexpr float kCancellationMargin = 0x1p-21F;

}  // namespace causalgan
