#pragma once

#include <cstdint>
#include <string>

#include "data/images/image.h"

namespace causalgan {

/// A dataset's pictures, one for each row of its table.
class ImageSource {
 public:
  virtual ~ImageSource() = default;

  virtual std::int64_t rows() const = 0;

  /// Tells this source from others, whatever it holds at the moment.
  virtual std::string identity() const = 0;

  /// A hash that changes when a picture does. It is much cheaper than loading them.
  virtual std::string fingerprint() const = 0;

  /// What messages call the picture.
  virtual std::string name(std::int64_t row) const = 0;

  /// May be called from several threads at once. Throws InputError with the reason.
  virtual Image load(std::int64_t row) const = 0;
  /// The same for a caller that crops it to a central square of `side`, unless that is 0.
  virtual Image load_centre(std::int64_t row, int /*side*/) const { return load(row); }
};

}  // namespace causalgan
