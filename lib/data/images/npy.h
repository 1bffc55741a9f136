#pragma once

#include <vector>

#include "causalgan/data/images/samples.h"

namespace causalgan {

/// A view of an array in NumPy's npy format.
struct NpyArray {
  SampleType type;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;  ///< in numbers, for each dimension
  std::string_view data;

  /// Returns the part at `index` along the first dimension.
  NpyArray operator[](std::int64_t index) const;
  /// Views the array as an image: [height, width], with channels before or after those if it has
  /// any. The `window` may choose among the channels. Throws InputError for another shape.
  Samples image(const Window& window) const;
  /// Converts that image to shades. Throws InputError if its fourth channel may be a measurement.
  Image shaded(const Window& window) const;
};

/// What --array-channels takes to say that the fourth channel is an alpha.
inline constexpr std::string_view kRgbaChannels = "rgba";

/// Parses the other values of that flag, which list one channel or three. Throws InputError.
std::vector<std::int64_t> parse_array_channels(const std::string& text);

/// Parses the bytes of an npy file, which must outlive the result. Throws InputError unless they
/// hold an array of plain numbers. Pickled objects are never loaded.
NpyArray parse_npy(std::string_view bytes);

/// The bytes that come before the numbers in an npy file. `type` is NumPy's code, such as "<f4",
/// and `shape` has two or more sizes.
std::string npy_header(std::string_view type, const std::vector<std::int64_t>& shape);

}  // namespace causalgan
