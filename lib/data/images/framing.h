#pragma once

#include "data/images/image.h"

namespace causalgan {

/// How a picture that is not square becomes one.
enum class Fit {
  crop,     ///< keep the central square
  pad,      ///< keep all of it, between black bars
  stretch,  ///< keep all of it, distorted
};

/// How pixels are resampled. Only `area` looks at every source pixel when it shrinks a picture.
enum class Resize { area, bilinear, bicubic, nearest };

/// What the networks see of a picture.
struct Framing {
  int size = 64;
  int channels = 3;
  int crop = 0;  ///< the side of a central square to cut first, in source pixels; 0 for none
  Fit fit = Fit::crop;
  Resize resize = Resize::area;

  std::size_t bytes() const { return static_cast<std::size_t>(size) * size * channels; }
};

/// Crops and resizes. Throws InputError if the crop does not fit.
Image frame_image(const Image& source, const Framing& framing);

}  // namespace causalgan
