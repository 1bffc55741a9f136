#include "data/image.h"

#include <png.h>
#include <turbojpeg.h>

#include <memory>

#include "core/error.h"

namespace causalgan {
namespace {

constexpr std::int64_t kMostPixels = 200'000'000;

/// A damaged header can claim any size, so check it before allocating.
Image blank_image(std::int64_t width, std::int64_t height, bool colour) {
  if (width < 1 || height < 1 || width * height > kMostPixels) {
    throw InputError("its size is {} x {}; expected 1 to {} pixels", width, height, kMostPixels);
  }
  return Image(static_cast<int>(width), static_cast<int>(height), colour ? 3 : 1, 255);
}

Image decode_jpeg(std::string_view bytes) {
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
  if (colours == TJCS_CMYK || colours == TJCS_YCCK) {
    throw InputError("a CMYK JPEG; convert it to RGB");
  }
  Image image = blank_image(width, height, colours != TJCS_GRAY);
  check(tjDecompress2(decoder.get(), data, bytes.size(), image.pixels.data(), width, 0, height,
                      image.channels == 3 ? TJPF_RGB : TJPF_GRAY, 0));
  return image;
}

Image decode_png(std::string_view bytes) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, void (*)(png_imagep)> release(&png, png_image_free);
  const auto check = [&](int success) {
    if (success == 0) throw InputError("broken PNG: {}", std::string_view(png.message));
  };
  check(png_image_begin_read_from_memory(&png, bytes.data(), bytes.size()));
  Image image = blank_image(png.width, png.height, (png.format & PNG_FORMAT_FLAG_COLOR) != 0);
  png.format = image.channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // scale 16 bits to 8, with no gamma curve
  check(png_image_finish_read(&png, nullptr, image.pixels.data(), 0, nullptr));
  return image;
}

}  // namespace

Image decode_image(std::string_view bytes) {
  if (bytes.starts_with("\xff\xd8")) return decode_jpeg(bytes);
  if (bytes.starts_with("\x89PNG")) return decode_png(bytes);
  throw InputError("{}", bytes.empty() ? "an empty file" : "neither JPEG nor PNG");
}

std::string encode_png(const Image& image) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = image.width;
  png.height = image.height;
  png.format = image.channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.pixels.data(), 0, nullptr) ==
      0) {
    throw RunError("cannot encode a PNG: {}", std::string_view(png.message));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace causalgan
