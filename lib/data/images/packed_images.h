#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "causalgan/core/files.h"
#include "causalgan/data/images/decoding.h"

namespace causalgan {

/// A *pack* holds a dataset's images, decoded and framed once, in a memory-mapped file. It holds
/// every image, so that runs which train on different rows can share it.
class PackedImages {
 public:
  /// Opens the pack in `cache_folder`. If the pack is missing, damaged or older than its source,
  /// it is first built on `threads` threads. Throws RunError before building if the disk has no
  /// room.
  PackedImages(const ImageSource& source, const Framing& framing, const fs::path& cache_folder,
               int threads);

  /// Opens the pack if it is whole and current. Otherwise it returns null, after checking that the
  /// constructor could write it.
  static std::unique_ptr<PackedImages> open_without_building(const ImageSource& source,
                                                             const Framing& framing,
                                                             const fs::path& cache_folder);

  static std::uint64_t file_bytes(std::int64_t rows, const Framing& framing);

  const Framing& framing() const { return framing_; }
  const fs::path& path() const { return path_; }
  /// Takes the pack out of the cache. This object can still read it.
  void remove_file() const;
  const BadImages& bad() const { return bad_; }

  /// Renumbers the rows, so that row i is the source's row `rows[i]`. Until this is called, row i
  /// is the source's row i. Throws InputError with a list of any unusable images among `rows`.
  void select(std::vector<std::int64_t> rows);

  /// Returns the index in `pixels()` of a row's image.
  std::int64_t place(std::int64_t row) const { return selected_.empty() ? row : selected_[row]; }
  /// Returns the pixels of one row's image, as [height, width, channels].
  std::span<const std::uint8_t> row(std::int64_t index) const {
    return pixels_.subspan(place(index) * framing_.bytes(), framing_.bytes());
  }
  /// Copies the pixels of one row's image, and checks them. Unlike `row`, it survives a pack that
  /// is damaged or cut short while it is open.
  void copy_row(std::int64_t index, std::span<std::uint8_t> out) const {
    copy_at(place(index), out);
  }
  /// Lets damaged images be decoded again from `source`, which must outlive their last use.
  /// Without that, meeting one throws RunError.
  void fall_back_on(const ImageSource& source) { fallback_ = &source; }
  Image image(std::int64_t index) const { return image_at(place(index)); }
  /// Returns the image of one of the source's rows, selected or not.
  Image image_at(std::int64_t source_row) const {
    Image copy(framing_.size, framing_.height(), framing_.channels);
    copy_at(source_row, copy.pixels);
    return copy;
  }
  /// Returns the pixels of every image, selected or not, as
  /// [the source's rows, height, width, channels].
  std::span<const std::uint8_t> pixels() const { return pixels_; }

 private:
  /// Works out the pack's path and header, but does not open it.
  PackedImages(const ImageSource& source, const Framing& framing, const fs::path& cache_folder);

  void open(std::int64_t rows);
  /// Opens the pack, and returns why it cannot be used, or nothing if it can.
  std::optional<std::string> open_and_judge(const ImageSource& source);
  void copy_at(std::int64_t source_row, std::span<std::uint8_t> out) const;

  Framing framing_;
  fs::path path_;
  std::string header_;
  std::unique_ptr<File> reader_;
  std::vector<std::uint32_t> checksums_;
  const ImageSource* fallback_ = nullptr;
  std::unique_ptr<std::once_flag> warning_ = std::make_unique<std::once_flag>();
  std::unique_ptr<MappedFile> file_;
  std::span<const std::uint8_t> pixels_;
  BadImages bad_;
  std::vector<std::int64_t> selected_;
};

/// Throws InputError that lists the unusable images among `rows`, if there are any.
void require_usable(const BadImages& bad, std::span<const std::int64_t> rows);

}  // namespace causalgan
