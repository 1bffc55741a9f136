#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace causalgan {

/// An 8-bit image, grey (1 channel) or RGB (3).
struct Image {
  int width = 0;
  int height = 0;
  int channels = 0;
  std::vector<std::uint8_t> pixels;  ///< [height, width, channels]

  /// The greatest sample in the source file if that had 16 bits per sample, and 0 if it had 8. It
  /// is 65535 for other images whose decoder has applied a window.
  int peak_of_16_bits = 0;

  Image() = default;
  Image(int width, int height, int channels, std::uint8_t fill = 0)
      : width(width),
        height(height),
        channels(channels),
        pixels(static_cast<std::size_t>(width) * height * channels, fill) {}

  std::uint8_t* at(int x, int y) { return &pixels[offset(x, y)]; }
  const std::uint8_t* at(int x, int y) const { return &pixels[offset(x, y)]; }

  bool operator==(const Image&) const = default;

 private:
  std::size_t offset(int x, int y) const {
    return (static_cast<std::size_t>(y) * width + x) * channels;
  }
};

/// Whether `name` has the extension of a format that `decode_image` reads, in upper or lower case.
bool is_image_name(std::string_view name);

/// Whether `name` has the extension of a kind of image that `decode_image` does not read.
bool is_foreign_image_name(std::string_view name);

/// The range of stored values that is spread over the 8-bit range: `low` becomes black, and `high`
/// becomes white.
struct Window {
  double low = 0;
  double high = 65535;

  bool operator==(const Window&) const = default;
};

/// Decodes JPEG, PNG, TIFF, BMP, WebP, NumPy's npy or DICOM, whichever the bytes are, and turns the
/// image as its EXIF data says. Transparency is laid over white. `window` always applies to
/// images of more than 8 bits, and applies to other images only if it ends at 255 or below.
/// Throws InputError with the reason.
///
/// A positive `centre` says that the caller will crop to a central square of that side. The decoder
/// may then skip the pixels that framing such a square never reads.
Image decode_image(std::string_view bytes, const Window& window = {}, int centre = 0);

/// Applies `window` to an 8-bit image. It does nothing if the window ends above 255, or if the
/// image came from a 16-bit file.
void apply_narrow_window(const Window& window, Image& image);

/// Returns the root mean square of the difference between two images, where black is 0 and white
/// is 1. Their shapes must be equal.
double pixel_distance(const Image& a, const Image& b);

std::string encode_png(const Image& image);

}  // namespace causalgan
