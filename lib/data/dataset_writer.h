#pragma once

#include "causalgan/core/files.h"
#include "causalgan/data/images/image.h"

namespace causalgan {

/// Writes a dataset as numbered PNG files and metadata.csv. The arguments `label_names` and
/// `labels` are CSV text, and must end with a newline.
class DatasetWriter {
 public:
  /// Throws InputError unless the folder is new or empty.
  DatasetWriter(const fs::path& folder, std::string_view label_names);

  void add(const Image& image, std::string_view labels);
  /// Makes metadata.csv appear. Until then the folder has no table, so an unfinished folder cannot
  /// be mistaken for a dataset.
  void commit() { table_.commit(); }

 private:
  fs::path folder_;
  AtomicFile table_;
  std::int64_t rows_ = 0;
};

}  // namespace causalgan
