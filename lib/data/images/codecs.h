#pragma once

#include "causalgan/data/images/image.h"

// The decoders and helpers that decode_image is built from.
namespace causalgan {

struct Decoded {
  Image image;
  std::string exif;     ///< the EXIF data, starting with "Exif\0\0"; empty if the file has none
  int orientation = 1;  ///< as EXIF numbers it, for a format that has its own field for that
};

Decoded decode_jpeg(std::string_view bytes, int centre);
/// Decodes a PNG file. It applies `window` only to images with 16 bits per sample.
Decoded decode_png(std::string_view bytes, const Window& window);

// These apply `window` only to images with more than 8 bits per sample, as decode_png does. In a
// build without the format's library, each throws InputError.
Decoded decode_bmp(std::string_view bytes);
Decoded decode_npy(std::string_view bytes, const Window& window);
Decoded decode_tiff(std::string_view bytes, const Window& window);
Decoded decode_webp(std::string_view bytes);
/// `window` replaces the file's own, and is in the units that its rescale gives.
Decoded decode_dicom(std::string_view bytes, const Window& window);

/// Allocates a black image. Throws InputError if the size is empty or too large, which a damaged
/// header can claim.
Image blank_image(std::int64_t width, std::int64_t height, int channels);

/// Returns the values that become black and white in an image that holds `stored`: those of
/// `window` if it covers the image, and otherwise the format's `usual` ones.
Window ends_for(const StoredValues& stored, const Window& window, const Window& usual);

std::uint8_t through_window(double value, const Window& window);

/// Lays a shade with the opacity `alpha` over white. All three run from 0 to 255.
inline std::uint8_t over_white(int shade, int alpha) {
  return (shade * alpha + 255 * (255 - alpha) + 127) / 255;
}

}  // namespace causalgan
