#pragma once

#include <array>

#include "causalgan/data/images/image.h"

namespace causalgan {

/// How one number of an array is stored.
struct SampleType {
  enum class Kind { boolean, natural, integer, real };

  Kind kind = Kind::natural;
  int bytes = 1;
  bool is_big_endian = false;

  /// Whether `read` handles numbers of this kind and size.
  bool is_known() const;
  /// Returns number `index` of the array `data`.
  double read(std::string_view data, std::size_t index) const;
};

/// An image as an array of numbers, which TIFF and NumPy's formats both hold.
struct Samples {
  std::string_view data;
  SampleType type;
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t channels = 1;  ///< grey or RGB, and one more if there is an alpha
  /// How many numbers lie between neighbours in height, in width and in channel.
  std::array<std::int64_t, 3> strides = {};
  std::array<std::int64_t, 4> places = {0, 1, 2, 3};  ///< of those channels among the array's
};

/// Converts the numbers to shades. If `window` does not cover them,
/// then fractions must lie between 0 and 1, 16-bit numbers between 0 and 65535, and other
/// whole numbers between 0 and 255. Throws InputError for values that need a window.
Image shade_samples(const Samples& samples, const Window& window);

/// Whether the last channel is an alpha that hides nothing.
bool is_opaque(const Samples& samples);

}  // namespace causalgan
