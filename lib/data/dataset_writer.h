#pragma once

#include "core/files.h"
#include "data/images/image.h"

namespace causalgan {

/// Writes numbered PNG files and metadata.csv. Each piece of CSV that it takes ends its line.
class DatasetWriter {
 public:
  /// Throws InputError unless the folder is new or empty.
  DatasetWriter(const fs::path& folder, std::string_view label_names);

  void add(const Image& image, std::string_view labels);
  /// The table appears only now, so a folder that was left unfinished is no dataset.
  void commit() { table_.commit(); }

 private:
  fs::path folder_;
  AtomicFile table_;
  std::int64_t rows_ = 0;
};

}  // namespace causalgan
