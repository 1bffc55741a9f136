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

/// Decodes JPEG or PNG, whichever the bytes are. Transparency is laid over white.
/// Throws InputError with the reason.
Image decode_image(std::string_view bytes);

std::string encode_png(const Image& image);

}  // namespace causalgan
