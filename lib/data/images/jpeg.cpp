#include <turbojpeg.h>

#include <algorithm>
#include <memory>

#include "causalgan/causalgan.h"
#include "causalgan/data/images/codecs.h"
#include "causalgan/data/images/framing.h"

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

/// The part of an image that holds its central square, whichever way EXIF turns it.
tjregion region_around_centre(const Image& image, int side, int block_width) {
  // The decoder smooths colour differently near a region's edge, so that edge must lie a few pixels
  // beyond those that resampling reads.
  constexpr int kMargin = kResamplingReach + 4;
  const auto skipped = [&](int extent) { return std::max((extent - side) / 2 - kMargin, 0); };
  const int left = skipped(image.width) / block_width * block_width;
  const int top = skipped(image.height);
  return {left, top, image.width - skipped(image.width) - left, image.height - 2 * top};
}

}  // namespace

Decoded decode_jpeg(std::string_view bytes, int centre) {
  const std::unique_ptr<void, void (*)(tjhandle)> owner(tj3Init(TJINIT_DECOMPRESS), tj3Destroy);
  tjhandle decoder = owner.get();
  const auto check = [&](int status) {
    if (status == 0) return;
    // libjpeg only warns of a file that was cut short, and fills the rest with grey.
    const std::string_view reason = tj3GetErrorStr(decoder);
    const bool cut_short = reason.find("remature end") != std::string_view::npos;
    if (cut_short || tj3GetErrorCode(decoder) == TJERR_FATAL) {
      throw InputError("broken JPEG: {}", reason);
    }
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  check(tj3Set(decoder, TJPARAM_SCANLIMIT, 500));  // more can take hours
  check(tj3DecompressHeader(decoder, data, bytes.size()));
  const int colours = tj3Get(decoder, TJPARAM_COLORSPACE);
  const bool inks = colours == TJCS_CMYK || colours == TJCS_YCCK;
  const int format = inks ? TJPF_CMYK : colours == TJCS_GRAY ? TJPF_GRAY : TJPF_RGB;
  Image image = blank_image(tj3Get(decoder, TJPARAM_JPEGWIDTH), tj3Get(decoder, TJPARAM_JPEGHEIGHT),
                            tjPixelSize[format]);

  std::uint8_t* corner = image.pixels.data();
  // A file without its end marker is read whole, to learn whether it was cut short.
  if (const int subsampling = tj3Get(decoder, TJPARAM_SUBSAMP);
      centre > 0 && subsampling != TJSAMP_UNKNOWN && bytes.ends_with("\xff\xd9")) {
    const tjregion region = region_around_centre(image, centre, tjMCUWidth[subsampling]);
    if (tj3SetCroppingRegion(decoder, region) == 0) corner = image.at(region.x, region.y);
  }
  check(tj3Decompress8(decoder, data, bytes.size(), corner, image.width * image.channels, format));
  return {inks ? from_inverted_cmyk(image) : std::move(image), std::string(exif_segment(bytes))};
}

}  // namespace causalgan
