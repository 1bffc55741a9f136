#pragma once

#include "causalgan/core/random.h"
#include "causalgan/data/images/image.h"

namespace causalgan {

/// The paper's nine labels, and how a cartoon shows each.
struct FaceLabels {
  bool young = false;        ///< coloured hair and brows; otherwise grey, with wrinkles
  bool male = false;         ///< short hair and a square jaw; otherwise long hair
  bool eyeglasses = false;   ///< frames and tinted lenses
  bool bald = false;         ///< no hair on top
  bool mustache = false;     ///< a dark bar under the nose
  bool smiling = false;      ///< a wide mouth, curved up
  bool lipstick = false;     ///< thick red lips
  bool mouth_open = false;   ///< teeth
  bool narrow_eyes = false;  ///< slits
};

/// Draws a 64 x 64 colour face. Its pose, size and colours depend only on `style`.
Image draw_face(const FaceLabels& labels, Random style);

}  // namespace causalgan
