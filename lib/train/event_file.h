#pragma once

#include <string_view>
#include "core/files.h"
#include "data/images/image.h"
#include "train/progress.h"

namespace causalgan {

/// A new TensorBoard event file. Each call appends one whole record.
class EventFile {
 public:
  /// Tells TensorBoard to drop what earlier files of the folder hold after `resumed_step`.
  EventFile(const fs::path& folder, std::int64_t resumed_step);

  /// Each under the tag `group`/its name.
  void write_scalars(std::int64_t step, std::string_view group, const NamedValues& values);
  /// `png` is the encoding of `image`.
  void write_image(std::int64_t step, std::string_view tag, const Image& image,
                   std::string_view png);

 private:
  void write_event(std::int64_t step, const std::string& content);

  File file_;
};

}  // namespace causalgan
