#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/files.h"
#include "data/framing.h"
#include "data/image_source.h"

namespace causalgan {

/// A dataset's pictures, decoded and framed once, in a memory-mapped file.
class PackedImages {
 public:
  /// Opens the pack in `cache_folder`, after building it on `threads` threads if it is missing,
  /// cut short or older than its source. Throws InputError that lists the unusable pictures.
  PackedImages(const ImageSource& source, const Framing& framing, const fs::path& cache_folder,
               int threads);

  const Framing& framing() const { return framing_; }

  /// [size, size, channels]
  std::span<const std::uint8_t> row(std::int64_t index) const {
    return pixels_.subspan(index * framing_.bytes(), framing_.bytes());
  }

  /// [rows, size, size, channels]
  std::span<const std::uint8_t> pixels() const { return pixels_; }

 private:
  Framing framing_;
  std::unique_ptr<MappedFile> file_;
  std::span<const std::uint8_t> pixels_;
};

}  // namespace causalgan
