#include <turbojpeg.h>

#include <algorithm>
#include <memory>

#include "core/error.h"
#include "data/codecs.h"

namespace causalgan {
namespace {

/// Walks the segments before the pixels. Each is 0xff, a kind, and a length that counts itself.
std::string_view exif_segment(std::string_view jpeg) {
  constexpr unsigned char kStartOfScan = 0xda;
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(jpeg[i]); };
  for (std::size_t at = 2;
       at + 4 <= jpeg.size() && byte(at) == 0xff && byte(at + 1) != kStartOfScan;) {
    const std::size_t length = std::max(byte(at + 2) * 256 + byte(at + 3), 2);
    const std::string_view content = jpeg.substr(at + 4, length - 2);
    if (content.starts_with(std::string_view("Exif\0\0", 6))) return content;
    at += 2 + length;
  }
  return "";
}

/// As Adobe's programs write it, and nearly all others after them: 255 is no ink.
Image from_inverted_cmyk(const Image& inks) {
  Image image(inks.width, inks.height, 3);
  for (std::size_t i = 0; i < image.pixels.size(); ++i) {
    const std::uint8_t* pixel = &inks.pixels[i / 3 * 4];
    image.pixels[i] = (pixel[i % 3] * pixel[3] + 127) / 255;
  }
  return image;
}

}  // namespace

Decoded decode_jpeg(std::string_view bytes) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status == 0) return;
    // libjpeg only warns of a file that was cut short, and fills the rest with grey.
    const std::string_view reason = tjGetErrorStr2(decoder.get());
    const bool cut_short = reason.find("remature end") != std::string_view::npos;
    if (cut_short || tjGetErrorCode(decoder.get()) == TJERR_FATAL) {
      throw InputError("broken JPEG: {}", reason);
    }
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int colours = 0;
  check(tjDecompressHeader3(decoder.get(), data, bytes.size(), &width, &height, &subsampling,
                            &colours));
  const bool inks = colours == TJCS_CMYK || colours == TJCS_YCCK;
  const int format = inks ? TJPF_CMYK : colours == TJCS_GRAY ? TJPF_GRAY : TJPF_RGB;
  Image image = blank_image(width, height, tjPixelSize[format]);
  check(tjDecompress2(decoder.get(), data, bytes.size(), image.pixels.data(), width, 0, height,
                      format, TJFLAG_LIMITSCANS));
  return {inks ? from_inverted_cmyk(image) : std::move(image), std::string(exif_segment(bytes))};
}

}  // namespace causalgan
