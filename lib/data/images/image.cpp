#include "causalgan/data/images/image.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "causalgan/causalgan.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/codecs.h"

namespace causalgan {
namespace {

/// 1 to 8; 1 is upright.
int exif_orientation(std::string_view exif) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(exif.data()), exif.size()),
      exif_data_unref);
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < 2) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

Image turned(Image stored, int orientation) {
  if (orientation == 1) return stored;
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image upright = stored;
  if (transposed) std::swap(upright.width, upright.height);
  for (int y = 0; y < stored.height; ++y) {
    for (int x = 0; x < stored.width; ++x) {
      const std::uint8_t* pixel =
          stored.at(from_right ? stored.width - 1 - x : x, from_bottom ? stored.height - 1 - y : y);
      std::copy_n(pixel, stored.channels, transposed ? upright.at(y, x) : upright.at(x, y));
    }
  }
  return upright;
}

Decoded decode_as_stored(std::string_view bytes, const Window& window, int centre) {
  using namespace std::string_view_literals;
  const auto has = [&](std::size_t at, std::string_view mark) {
    return bytes.size() > at && bytes.substr(at).starts_with(mark);
  };
  // DICOM comes first, because its 128 free bytes may hold a TIFF header.
  if (has(128, "DICM")) return decode_dicom(bytes, window);
  if (has(0, "\xff\xd8")) return decode_jpeg(bytes, centre);
  if (has(0, "\x89PNG")) return decode_png(bytes, window);
  if (has(0, "II*\0"sv) || has(0, "MM\0*"sv) || has(0, "II+\0"sv) || has(0, "MM\0+"sv))
    return decode_tiff(bytes, window);
  if (has(0, "BM")) return decode_bmp(bytes);
  if (has(0, "RIFF") && has(8, "WEBP")) return decode_webp(bytes);
  if (has(0, "\x93NUMPY")) return decode_npy(bytes, window);
  // Old DICOM files have no preamble, and start with a tag of group 8.
  if (has(0, "\x08\0"sv)) return decode_dicom(bytes, window);
  throw InputError("{}", bytes.empty() ? "an empty file"
                                       : "neither JPEG nor PNG, TIFF, BMP, WebP, npy or DICOM");
}

}  // namespace

bool Window::covers(Units units) const {
  if (scope == Scope::open) return low != Window().low || high != Window().high;
  return scope == Scope::all || (scope == Scope::whole && units == Units::whole) ||
         (scope == Scope::real && units == Units::real) ||
         (scope == Scope::hounsfield && units == Units::hounsfield);
}

std::string Window::identity() const {
  const std::string ends = fmt::format("{} {}", low, high);
  return reads_as_meant || scope != Scope::open || !array_channels.empty()
             ? fmt::format("{} {} {} {}", ends, fmt::underlying(scope), reads_as_meant,
                           array_channels)
             : ends;
}

Window ends_for(const StoredValues& stored, const Window& window, const Window& usual) {
  if (window.covers(stored.units)) return {window.low, window.high};
  if (window.scope == Window::Scope::each_own)
    return {stored.least, std::max(stored.most, std::nextafter(stored.least, HUGE_VAL))};
  const bool is_unsure = stored.units == Units::hounsfield ||
                         (stored.units == Units::whole && usual.high == Window().high);
  if (window.scope == Window::Scope::unstated && is_unsure) {
    throw InputError(
        "it has more than 8 bits, and a private run takes no scale from its pictures. Say which "
        "values are black and white, as in --window {}",
        stored.units == Units::whole ? "0,4095" : "-1000,1000");
  }
  return usual;
}

double pixel_distance(const Image& a, const Image& b) {
  const double squares =
      std::transform_reduce(a.pixels.begin(), a.pixels.end(), b.pixels.begin(), 0.0, std::plus(),
                            [](int x, int y) { return (x - y) * (x - y); });
  return std::sqrt(squares / static_cast<double>(a.pixels.size())) / 255;
}

bool is_image_name(std::string_view name) {
  return has_ending(name, {".jpg", ".jpeg", ".png", ".jfif", ".tif", ".tiff", ".bmp", ".webp",
                           ".npy", ".dcm", ".dicom"});
}

bool is_foreign_image_name(std::string_view name) {
  return has_ending(
      name, {".gif", ".heic", ".heif", ".avif", ".jp2", ".jxl", ".pgm", ".ppm", ".pbm", ".tga",
             ".exr", ".psd", ".nii", ".nii.gz", ".nrrd", ".mha", ".svs"});
}

Image blank_image(std::int64_t width, std::int64_t height, int channels) {
  if (width < 1 || height < 1 || width > kMostPixels / height) {
    throw InputError("its size is {} x {}; expected 1 to {} pixels", width, height,
                     fmt::group_digits(kMostPixels));
  }
  return Image(static_cast<int>(width), static_cast<int>(height), channels);
}

std::uint8_t through_window(double value, const Window& window) {
  const double share = std::clamp((value - window.low) / (window.high - window.low), 0.0, 1.0);
  return static_cast<std::uint8_t>(std::lround(255 * share));
}

void apply_narrow_window(const Window& window, Image& image) {
  if (!window.covers(Units::shades) || window.high > 255 || image.stored.units != Units::shades)
    return;
  for (std::uint8_t& byte : image.pixels) byte = through_window(byte, window);
}

Image decode_image(std::string_view bytes, const Window& window, int centre) {
  auto [image, exif, orientation] = decode_as_stored(bytes, window, centre);
  apply_narrow_window(window, image);
  return turned(std::move(image), exif.empty() ? orientation : exif_orientation(exif));
}

}  // namespace causalgan
