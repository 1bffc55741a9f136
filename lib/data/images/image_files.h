#pragma once

#include "causalgan/core/files.h"
#include "causalgan/data/images/image_source.h"
#include "causalgan/data/tables/table.h"

namespace causalgan {

/// Whether the table has a column that `read_file_names` would accept.
bool names_images(const Table& table);

/// Reads the table's `file_column`, or the column `file_name`, or else the first column that holds
/// an image's name. Throws InputError if there is no such column.
Column read_file_names(const Table& table);

/// The files of images that a column of a table names.
class ImageFiles final : public ImageSource {
 public:
  /// Finds the column, and each file in or under `root`. Throws InputError if there is no such
  /// column, if none of the files is there, or if a name is ambiguous.
  ImageFiles(const Table& table, const fs::path& root, Window window = {});

  std::int64_t rows() const override { return std::ssize(names_.cells); }
  std::string identity() const override { return place_ + ' ' + window_.identity(); }
  std::string fingerprint() const override;
  std::string name(std::int64_t row) const override { return names_.cell(row); }
  Image load(std::int64_t row) const override { return load_centre(row, 0); }
  Image load_centre(std::int64_t row, int side) const override;
  void set_window(const Window& window) override { window_ = window; }

  const Column& names() const { return names_; }
  /// The file of each of the names' spellings. For a missing one, it is where it was expected.
  const std::vector<std::string>& paths() const { return paths_; }
  /// Lists the images that no row names, in the folders that hold the named ones.
  std::vector<std::string> unlisted() const;
  /// Gives each of the `paths`, which are some of those, a row after the table's.
  void add(const std::vector<std::string>& paths);

 private:
  Column names_;
  std::vector<std::string> paths_;
  fs::path root_;
  Window window_;
  std::string place_;
};

}  // namespace causalgan
