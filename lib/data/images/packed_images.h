#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "core/files.h"
#include "data/images/decoding.h"

namespace causalgan {

/// A *pack* holds a dataset's pictures, decoded and framed once, in a memory-mapped file. It holds
/// every picture, so that runs which train on different rows can share it.
class PackedImages {
 public:
  /// Opens the pack in `cache_folder`. If the pack is missing, cut short or older than its source,
  /// it is first built on `threads` threads. Throws RunError before building if the disk has no
  /// room.
  PackedImages(const ImageSource& source, const Framing& framing, const fs::path& cache_folder,
               int threads);

  static std::uint64_t file_bytes(std::int64_t rows, const Framing& framing);

  const Framing& framing() const { return framing_; }
  const fs::path& path() const { return path_; }
  const BadImages& bad() const { return bad_; }

  /// Renumbers the rows, so that row i is the source's row `rows[i]`. Until this is called, row i
  /// is the source's row i. Throws InputError with a list of any unusable pictures among `rows`.
  void select(std::vector<std::int64_t> rows);

  /// Returns the index in `pixels()` of a row's picture.
  std::int64_t place(std::int64_t row) const { return selected_.empty() ? row : selected_[row]; }
  /// Returns the pixels of one row's picture, as [height, width, channels].
  std::span<const std::uint8_t> row(std::int64_t index) const {
    return pixels_.subspan(place(index) * framing_.bytes(), framing_.bytes());
  }
  Image image(std::int64_t index) const { return image_at(place(index)); }
  /// Returns the picture of one of the source's rows, selected or not.
  Image image_at(std::int64_t source_row) const {
    Image copy(framing_.size, framing_.height(), framing_.channels);
    std::ranges::copy(pixels_.subspan(source_row * framing_.bytes(), framing_.bytes()),
                      copy.pixels.begin());
    return copy;
  }
  /// Returns the pixels of every picture, selected or not, as
  /// [the source's rows, height, width, channels].
  std::span<const std::uint8_t> pixels() const { return pixels_; }

 private:
  bool open_if_current(const ImageSource& source, const std::string& header);

  Framing framing_;
  fs::path path_;
  std::unique_ptr<MappedFile> file_;
  std::span<const std::uint8_t> pixels_;
  BadImages bad_;
  std::vector<std::int64_t> selected_;
};

/// Throws InputError that lists the unusable pictures among `rows`, if there are any.
void require_usable(const BadImages& bad, std::span<const std::int64_t> rows);

}  // namespace causalgan
