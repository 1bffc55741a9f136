#pragma once

#include <cstdint>
#include <string>

#include "causalgan/data/images/image.h"

namespace causalgan {

/// A dataset's images, one for each row of its table.
class ImageSource {
 public:
  virtual ~ImageSource() = default;

  virtual std::int64_t rows() const = 0;

  /// Returns a text that tells this source from other sources, and stays the same when its images
  /// change.
  virtual std::string identity() const = 0;

  /// Returns a hash that changes when an image does. It is much cheaper than loading the images.
  virtual std::string fingerprint() const = 0;

  /// Returns the name that messages use for a row's image.
  virtual std::string name(std::int64_t row) const = 0;

  /// Loads a row's image, and may be called from several threads at once. Throws InputError with
  /// the reason if the image is unusable.
  virtual Image load(std::int64_t row) const = 0;
  /// Loads an image that the caller will crop to a central square of `side` pixels, so pixels far
  /// from that square may be left out. A `side` of 0 asks for the whole image.
  virtual Image load_centre(std::int64_t row, int /*side*/) const { return load(row); }

  /// Replaces the window that the source was opened with. A source of 8-bit images may ignore it.
  virtual void set_window(const Window& /*window*/) {}
};

}  // namespace causalgan
