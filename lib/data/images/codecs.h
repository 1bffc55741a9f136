#pragma once

#include "data/images/image.h"

// The parts of decode_image.
namespace causalgan {

struct Decoded {
  Image image;
  std::string exif;  ///< from "Exif\0\0" on; empty if there is none
};

Decoded decode_jpeg(std::string_view bytes, int centre);
/// `window` applies to 16 bits only.
Decoded decode_png(std::string_view bytes, const Window& window);

/// Throws InputError for a size that is too large, which a damaged header can claim.
Image blank_image(std::int64_t width, std::int64_t height, int channels);

std::uint8_t through_window(double value, const Window& window);

}  // namespace causalgan
