#pragma once

#include "causalgan/data/images/image.h"

namespace causalgan {

/// How an image of another shape gets that of the networks' images.
enum class Fit {
  crop,     ///< keep the central part
  pad,      ///< keep the whole image, between black bars
  stretch,  ///< keep the whole image, and distort it
  open,     ///< the plan chooses one of those
};

/// How pixels are resampled. Only `area` looks at every source pixel when it shrinks an image.
enum class Resize { area, bilinear, bicubic, nearest };

/// How many source pixels beyond its window resampling may read, on each side. Bicubic
/// interpolation reaches the furthest.
inline constexpr int kResamplingReach = 2;

/// How a source image is cropped, resized and coloured before the networks see it.
struct Framing {
  int size = 64;  ///< the width, and the height too unless `image_height` is set
  int channels = 3;
  int crop = 0;  ///< the side of a central square to cut first, in source pixels; 0 for none
  Fit fit = Fit::crop;
  Resize resize = Resize::area;
  int image_height = 0;

  int height() const { return image_height > 0 ? image_height : size; }
  std::size_t bytes() const { return static_cast<std::size_t>(size) * height() * channels; }
};

/// The width and height of the central part of `source` that the framed image shows. With padding,
/// it is larger than the source. Throws InputError if the crop does not fit.
std::pair<int, int> window_size(const Image& source, const Framing& framing);

/// Crops and resizes. Throws InputError if the crop does not fit.
Image frame_image(const Image& source, const Framing& framing);

}  // namespace causalgan
