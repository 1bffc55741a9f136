#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace causalgan {

/// What the numbers in an image's file measure.
enum class Units {
  shades,      ///< They have 8 bits, and run from black to white.
  whole,       ///< They are whole numbers of more bits.
  real,        ///< They are floating-point numbers.
  hounsfield,  ///< They are those of a CT scan in DICOM.
  arbitrary,   ///< They are those of another grey DICOM file, and differ in meaning between files.
};

/// What a file held before its numbers became shades. Only `units` is set for Units::shades.
struct StoredValues {
  Units units = Units::shades;
  double least = 0;
  double most = 0;
  double black = 0;  ///< With `white`, it is the range that a CT file asks to be shown in.
  double white = 0;

  bool operator==(const StoredValues&) const = default;
};

/// An 8-bit image, grey (1 channel) or RGB (3).
struct Image {
  int width = 0;
  int height = 0;
  int channels = 0;
  std::vector<std::uint8_t> pixels;  ///< [height, width, channels]
  StoredValues stored = {};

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

/// How stored values become shades. `low` becomes black, and `high` becomes white.
struct Window {
  /// The images that `low` and `high` are for. The others get the usual range of their format.
  enum class Scope {
    open,  ///< It is not settled yet. The ends are for all images, unless they are the default.
    all,   ///< The user has stated the ends.
    none,
    whole,  ///< This and the next two are for the images with those Units.
    real,
    hounsfield,
    unstated,  ///< It is for none, and images whose format has no sure range are refused.
    each_own,  ///< Each image of more than 8 bits runs from its least to its greatest value.
  };

  double low = 0;
  double high = 65535;
  Scope scope = Scope::open;
  /// These two are copies of the dataset's options, which open_images makes for the decoders.
  bool reads_as_meant = true;
  std::string array_channels = {};

  /// Whether `low` and `high` are for images with these units.
  bool covers(Units units) const;
  /// Returns a text that differs between windows which may give different shades.
  std::string identity() const;

  bool operator==(const Window&) const = default;
};

/// Decodes JPEG, PNG, TIFF, BMP, WebP, NumPy's npy or DICOM, whichever the bytes are, and turns the
/// image as its EXIF data says. Transparency is laid over white. A stated `window` always applies
/// to images of more than 8 bits, and applies to other images only if it ends at 255 or below.
/// Throws InputError with the reason.
///
/// A positive `centre` says that the caller will crop to a central square of that side. The decoder
/// may then skip the pixels that framing such a square never reads.
Image decode_image(std::string_view bytes, const Window& window = {}, int centre = 0);

/// Applies a stated `window` to an 8-bit image. It does nothing if the window ends above 255, or if
/// the image came from a file with more bits.
void apply_narrow_window(const Window& window, Image& image);

/// Returns the root mean square of the difference between two images, where black is 0 and white
/// is 1. Their shapes must be equal.
double pixel_distance(const Image& a, const Image& b);

std::string encode_png(const Image& image);

}  // namespace causalgan
