#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace causalgan {

/// An 8-bit picture, grey (1 channel) or RGB (3).
struct Image {
  int width = 0;
  int height = 0;
  int channels = 0;
  std::vector<std::uint8_t> pixels;  ///< [height, width, channels]

  int peak_of_16_bits = 0;  ///< the greatest value in its file, if that had 16 bits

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

/// Whether it ends in .jpg, .jpeg or .png, in any case.
bool is_image_name(std::string_view name);

/// The stored values that become black and white.
struct Window {
  double low = 0;
  double high = 65535;

  bool operator==(const Window&) const = default;
};

/// Decodes JPEG or PNG, whichever the bytes are, and turns it as its EXIF data says. Transparency
/// is laid over white. `window` applies to 16-bit pictures, and to others if it ends at 255 or
/// below. Throws InputError with the reason.
///
/// With a `centre`, pixels that framing a central square of that side never reads may be left out.
Image decode_image(std::string_view bytes, const Window& window = {}, int centre = 0);

/// Applies a window that ends at 255 or below.
void apply_narrow_window(const Window& window, Image& image);

/// The root mean square of the difference, where black is 0 and white 1. The shapes must be equal.
double pixel_distance(const Image& a, const Image& b);

std::string encode_png(const Image& image);

}  // namespace causalgan
