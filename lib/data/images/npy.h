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
  /// any. Throws InputError for another shape.
  Samples image() const;
};

/// Parses the bytes of an npy file, which must outlive the result. Throws InputError unless they
/// hold an array of plain numbers. Pickled objects are never loaded.
NpyArray parse_npy(std::string_view bytes);

/// The bytes that come before the numbers in an npy file. `type` is NumPy's code, such as "<f4",
/// and `shape` has two or more sizes.
std::string npy_header(std::string_view type, const std::vector<std::int64_t>& shape);

}  // namespace causalgan
