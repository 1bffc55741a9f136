#pragma once

#include <string>
#include <vector>

#include "core/files.h"
#include "data/image_source.h"
#include "data/table.h"

namespace causalgan {

/// The JPEG and PNG files that a column of a table names.
class ImageFiles final : public ImageSource {
 public:
  /// Finds the column, and the folder in or under `root` that holds the files.
  /// Throws InputError if either is missing.
  ImageFiles(const Table& table, const fs::path& root);

  std::int64_t rows() const override { return std::ssize(names_.cells); }
  std::string identity() const override { return identity_; }
  std::string fingerprint() const override;
  std::string name(std::int64_t row) const override { return names_.spellings[names_.cells[row]]; }
  Image load(std::int64_t row) const override;

 private:
  Column names_;
  fs::path folder_;
  std::string identity_;
};

}  // namespace causalgan
