#pragma once

#include <cstdint>
#include <string>

#include "causalgan/data/images/image.h"

namespace causalgan {

/// A dataset's pictures, one for each row of its table.
class ImageSource {
 public:
  virtual ~ImageSource() = default;

  virtual std::int64_t rows() const = 0;

  /// Returns a text that tells this source from other sources, and stays the same when its pictures
  /// change.
  virtual std::string identity() const = 0;

  /// Returns a hash that changes when a picture does. It is much cheaper than loading the pictures.
  virtual std::string fingerprint() const = 0;

  /// Returns the name that messages use for a row's picture.
  virtual std::string name(std::int64_t row) const = 0;

  /// Loads a row's picture, and may be called from several threads at once. Throws InputError with
  /// the reason if the picture is unusable.
  virtual Image load(std::int64_t row) const = 0;
  /// Loads a picture that the caller will crop to a central square of `side` pixels, so pixels far
  /// from that square may be left out. A `side` of 0 asks for the whole picture.
  virtual Image load_centre(std::int64_t row, int /*side*/) const { return load(row); }
};

}  // namespace causalgan
