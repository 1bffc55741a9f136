#include <tiffio.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <memory>

#include "causalgan/causalgan.h"
#include "causalgan/core/limits.h"
#include "causalgan/data/images/codecs.h"
#include "causalgan/data/images/samples.h"

namespace causalgan {
namespace {

/// Opens a TIFF file in memory, and keeps libtiff's messages off the terminal.
class TiffFile {
 public:
  explicit TiffFile(std::string_view bytes) : bytes_(bytes) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kMostImageBytes);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, nullptr);
    tiff_.reset(TIFFClientOpenExt(
        "", "rm", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
        [](thandle_t) { return 0; },
        [](thandle_t self) -> toff_t { return static_cast<TiffFile*>(self)->bytes_.size(); },
        nullptr, nullptr, options.get()));
    if (!tiff_) fail();
  }

  TIFF* get() const { return tiff_.get(); }

  /// Returns a tag's value, the format's default for it, or else 0.
  template <typename T>
  T tag(std::uint32_t number) const {
    T value = 0;
    TIFFGetFieldDefaulted(get(), number, &value);
    return value;
  }

  [[noreturn]] void fail() const { throw InputError("broken TIFF: {}", error_); }

 private:
  static int keep_message(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format,
                          va_list arguments) {
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    if (kept != nullptr) *static_cast<std::string*>(kept) = text.data();
    return 1;
  }

  static tmsize_t read(thandle_t self, void* out, tmsize_t count) {
    auto& file = *static_cast<TiffFile*>(self);
    if (file.at_ > file.bytes_.size()) return 0;
    const std::size_t copied = file.bytes_.copy(static_cast<char*>(out), count, file.at_);
    file.at_ += copied;
    return static_cast<tmsize_t>(copied);
  }

  static toff_t seek(thandle_t self, toff_t offset, int from) {
    auto& file = *static_cast<TiffFile*>(self);
    return file.at_ = offset + (from == SEEK_SET   ? 0
                                : from == SEEK_CUR ? file.at_
                                                   : file.bytes_.size());
  }

  std::string_view bytes_;
  toff_t at_ = 0;
  std::string error_ = "it cannot be read";
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

/// Thumbnails, masks and the levels of a pyramid do not count as pages.
void require_one_page(const TiffFile& file) {
  while (TIFFReadDirectory(file.get()) != 0) {
    if ((file.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) ==
        0)
      throw InputError("it has several pages. Save each as a file of its own.");
  }
  if (TIFFSetDirectory(file.get(), 0) == 0) file.fail();
}

/// Joins the strips or tiles into [planes, height, width, bytes of a pixel in one plane].
std::string join_pieces(const TiffFile& file, const Samples& shape, std::int64_t planes) {
  const bool is_tiled = TIFFIsTiled(file.get()) != 0;
  const std::int64_t pixel = shape.channels / planes * shape.type.bytes;
  const std::int64_t width = is_tiled ? file.tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : shape.width;
  const std::int64_t height =
      is_tiled
          ? file.tag<std::uint32_t>(TIFFTAG_TILELENGTH)
          : std::min<std::int64_t>(file.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), shape.height);
  if (width < 1 || height < 1 || width > kMostPixels / height)
    throw InputError("broken TIFF: its tiles have an impossible size");
  std::string piece(width * height * pixel, '\0');
  std::string whole;
  std::uint32_t index = 0;
  for (std::int64_t plane = 0; plane < planes; ++plane) {
    for (std::int64_t top = 0; top < shape.height; top += height) {
      const std::int64_t rows = std::min(height, shape.height - top);
      const std::size_t band = whole.size();
      whole.resize(band + rows * shape.width * pixel);
      for (std::int64_t left = 0; left < shape.width; left += width) {
        const auto read = is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
        if (read(file.get(), index++, piece.data(), std::ssize(piece)) < rows * width * pixel)
          file.fail();
        for (std::int64_t y = 0; y < rows; ++y) {
          std::memcpy(&whole[band + (y * shape.width + left) * pixel], &piece[y * width * pixel],
                      std::min(width, shape.width - left) * pixel);
        }
      }
    }
  }
  return whole;
}

/// Reads grey and RGB images with their full depth.
Image read_samples(const TiffFile& file, Samples samples, bool has_alpha, const Window& window) {
  const bool has_planes = file.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const std::string data = join_pieces(file, samples, has_planes ? samples.channels : 1);
  samples.data = data;
  samples.strides = {samples.width * samples.channels, samples.channels, 1};
  if (has_planes) samples.strides = {samples.width, 1, samples.width * samples.height};
  if (samples.channels == 4 && !has_alpha) samples.channels = 3;
  Image image = shade_samples(samples, window);
  if (file.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE) {
    for (std::uint8_t& shade : image.pixels) shade = 255 - shade;
  }
  return image;
}

/// Lets libtiff convert palettes, single bits and other colour spaces to 8-bit RGB.
Image read_converted(const TiffFile& file, Image image, int orientation) {
  std::vector<std::uint32_t> pixels(image.pixels.size() / image.channels);
  // Asking for the file's own orientation leaves the pixels as they are stored.
  if (TIFFReadRGBAImageOriented(file.get(), image.width, image.height, pixels.data(), orientation,
                                /*stop=*/1) == 0)
    file.fail();
  for (std::size_t i = 0; i < image.pixels.size(); ++i) {
    // The colours are already multiplied by the alpha.
    const std::uint32_t pixel = pixels[i / image.channels];
    image.pixels[i] =
        std::min(255U, (pixel >> (8 * (i % image.channels)) & 0xffU) + 255 - (pixel >> 24U));
  }
  return image;
}

}  // namespace

Decoded decode_tiff(std::string_view bytes, const Window& window) {
  using enum SampleType::Kind;
  const TiffFile file(bytes);
  require_one_page(file);
  const int bits = file.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int format = file.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const int colours = file.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  const int orientation = std::clamp<int>(file.tag<std::uint16_t>(TIFFTAG_ORIENTATION), 1, 8);
  const Samples samples{{},
                        {format == SAMPLEFORMAT_IEEEFP ? real
                         : format == SAMPLEFORMAT_INT  ? integer
                                                       : natural,
                         bits / 8, std::endian::native == std::endian::big},
                        file.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                        file.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                        file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)};
  const bool is_grey = colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_MINISWHITE;
  Image blank = blank_image(samples.width, samples.height, is_grey ? 1 : 3);

  std::uint16_t extras = 0;
  const std::uint16_t* meanings = nullptr;
  TIFFGetField(file.get(), TIFFTAG_EXTRASAMPLES, &extras, &meanings);
  const int extra = extras == 1 ? *meanings : EXTRASAMPLE_UNSPECIFIED;
  const bool has_alpha = extra != EXTRASAMPLE_UNSPECIFIED;
  if (samples.channels > (is_grey ? (has_alpha ? 2 : 1) : 4) ||
      (colours == PHOTOMETRIC_RGB && samples.channels < 3) || format > SAMPLEFORMAT_VOID) {
    throw InputError("its {} channels are neither grey nor colour", samples.channels);
  }
  const bool is_plain = (is_grey || colours == PHOTOMETRIC_RGB) && bits % 8 == 0 &&
                        samples.type.is_known() && extra != EXTRASAMPLE_ASSOCALPHA;
  return {is_plain ? read_samples(file, samples, has_alpha, window)
                   : read_converted(file, std::move(blank), orientation),
          "", orientation};
}

}  // namespace causalgan
