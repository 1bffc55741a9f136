#pragma once

#include <string_view>
#include "causalgan/core/files.h"
#include "causalgan/data/images/image.h"
#include "causalgan/engine/loop/progress.h"

namespace causalgan {

/// Writes a new TensorBoard event file. Each call appends one whole record.
class EventFile {
 public:
  /// Creates the file in `folder`. The file tells TensorBoard to drop what the folder's earlier
  /// files hold for steps after `resumed_step`.
  EventFile(const fs::path& folder, std::int64_t resumed_step);

  /// Writes each value under the tag GROUP/NAME.
  void write_scalars(std::int64_t step, std::string_view group, const NamedValues& values);
  /// Writes an image. `png` must be `image` encoded as PNG.
  void write_image(std::int64_t step, std::string_view tag, const Image& image,
                   std::string_view png);

 private:
  void write_event(std::int64_t step, const std::string& content);

  File file_;
};

}  // namespace causalgan
