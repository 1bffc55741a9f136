#pragma once

#include <map>

#include "causalgan/core/files.h"
#include "causalgan/data/parquet/parquet_file.h"

namespace causalgan {

/// One open Parquet file of a dataset. Its functions throw InputError with the file's path.
class Shard {
 public:
  explicit Shard(const fs::path& path);

  std::int64_t rows() const { return file_->rows(); }
  const std::vector<ParquetFile::Leaf>& leaves() const { return file_->leaves(); }
  std::vector<std::string> names() const;

  /// Returns the leaves that may hold images: those with bytes that are not text, unless one of the
  /// `expected` columns is meant by them.
  std::vector<std::string> image_leaves(std::span<const std::string> expected = {}) const;

  /// Hands a leaf's cells to `use`. Hugging Face's class numbers become the names of the classes.
  void read_texts(int leaf, const std::function<void(std::string_view)>& use) const;
  std::string read_blob(const std::string& leaf, std::int64_t row) const;

 private:
  fs::path path_;
  MappedFile bytes_;
  std::unique_ptr<ParquetFile> file_;
  std::map<std::string, std::vector<std::string>> classes_;  // by the name of their column
};

}  // namespace causalgan
