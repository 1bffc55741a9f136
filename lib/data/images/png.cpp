#include <png.h>

#include <algorithm>
#include <cmath>

#include "causalgan/causalgan.h"
#include "causalgan/data/images/codecs.h"

namespace causalgan {
namespace {

/// libpng's simplified reader would not do: it bends 16-bit values by the file's gamma.
class PngReader {
 public:
  explicit PngReader(std::string_view bytes)
      : rest_(bytes),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, ignore)),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, &rest_, [](png_structp png, png_bytep out, std::size_t count) {
      auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
      if (count > rest.size()) png_error(png, "it was cut short");
      rest.remove_prefix(rest.copy(reinterpret_cast<char*>(out), count));
    });
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Decoded read(const Window& window) {
    png_read_info(png_, info_);
    png_set_expand(png_);  // palettes, fewer than 8 bits, and a transparent colour
    png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    const int samples = png_get_channels(png_, info_);  // with alpha
    Image image = blank_image(png_get_image_width(png_, info_), png_get_image_height(png_, info_),
                              samples >= 3 ? 3 : 1);

    const std::size_t row_bytes = png_get_rowbytes(png_, info_);
    std::vector<std::uint8_t> stored(row_bytes * image.height);
    std::vector<png_bytep> rows(image.height);
    for (std::size_t y = 0; y < rows.size(); ++y) rows[y] = &stored[y * row_bytes];
    png_read_image(png_, rows.data());
    if (stored.size() == image.pixels.size()) {
      image.pixels = std::move(stored);
    } else {
      flatten(stored, samples, png_get_bit_depth(png_, info_) == 16, window, image);
    }
    return {std::move(image), exif()};
  }

 private:
  static void fail(png_structp /*png*/, png_const_charp message) {
    throw InputError("broken PNG: {}", message);
  }
  static void ignore(png_structp /*png*/, png_const_charp /*message*/) {}

  static void flatten(const std::vector<std::uint8_t>& stored, int samples, bool deep,
                      const Window& window, Image& image) {
    const auto sample = [&](std::size_t i) {
      return deep ? stored[2 * i] * 256 + stored[2 * i + 1] : stored[i];
    };
    const std::size_t pixels = image.pixels.size() / image.channels;
    if (deep) image.stored = {Units::whole, HUGE_VAL, -HUGE_VAL};
    for (std::size_t p = 0; deep && p < pixels; ++p) {
      for (int c = 0; c < image.channels; ++c) {
        image.stored.least = std::min<double>(image.stored.least, sample(p * samples + c));
        image.stored.most = std::max<double>(image.stored.most, sample(p * samples + c));
      }
    }
    const Window ends = ends_for(image.stored, window, {});
    for (std::size_t p = 0; p < pixels; ++p) {
      const int alpha =
          samples == image.channels ? 255 : stored[((p + 1) * samples - 1) * (deep ? 2 : 1)];
      for (int c = 0; c < image.channels; ++c) {
        const int value = sample(p * samples + c);
        const int shade = deep ? through_window(value, ends) : value;
        image.pixels[p * image.channels + c] = over_white(shade, alpha);
      }
    }
  }

  std::string exif() const {
    png_uint_32 size = 0;
    png_bytep data = nullptr;
    if (png_get_eXIf_1(png_, info_, &size, &data) == 0) return "";
    return std::string("Exif\0\0", 6).append(reinterpret_cast<const char*>(data), size);
  }

  std::string_view rest_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

Decoded decode_png(std::string_view bytes, const Window& window) {
  return PngReader(bytes).read(window);
}

std::string encode_png(const Image& image) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = image.width;
  png.height = image.height;
  png.format = image.channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY;
  png.flags = PNG_IMAGE_FLAG_FAST;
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
