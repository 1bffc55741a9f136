#pragma once

#include "data/images/image.h"

// The decoders and helpers that decode_image is built from.
namespace causalgan {

struct Decoded {
  Image image;
  std::string exif;  ///< the EXIF data, starting with "Exif\0\0"; empty if the file has none
};

Decoded decode_jpeg(std::string_view bytes, int centre);
/// Decodes a PNG file. It applies `window` only to pictures with 16 bits per sample.
Decoded decode_png(std::string_view bytes, const Window& window);

/// Allocates a black picture. Throws InputError if the size is empty or too large, which a damaged
/// header can claim.
Image blank_image(std::int64_t width, std::int64_t height, int channels);

std::uint8_t through_window(double value, const Window& window);

}  // namespace causalgan
