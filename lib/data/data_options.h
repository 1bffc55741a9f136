#pragma once

#include <string>
#include <vector>

namespace causalgan {

/// What a user has said about how a dataset is to be read. docs/datasets.md describes each flag.
struct DataOptions {
  std::string images = {};              ///< the folder in or under which the images lie
  std::string file_column = {};         ///< the column that names them
  std::string name_pattern = {};        ///< takes labels from their names, as in {age}_{sex}_*
  std::string array_channels = {};      ///< those of an array that are shown, or "rgba"
  bool keeps_all_images = false;        ///< also those that look like placeholders or masks
  std::string sheet = {};               ///< of a workbook
  std::string list_column = {};         ///< holds lists such as Edema|Mass
  std::string split = {};               ///< COLUMN, or COLUMN=VALUE,... with the values that train
  std::vector<std::string> joins = {};  ///< further tables
  std::vector<std::string> maps = {};   ///< each is COLUMN:FROM=TO,...
  std::vector<std::string> conditions = {};  ///< such as COLUMN=VALUE
  std::string weights = {};                  ///< the column of sampling weights
  std::string counts = {};                   ///< the column that says how many rows each stands for

  std::vector<std::string> join_keys = {};  ///< each is COLUMN, or COLUMN=COLUMN

  /// Runs of the first release have revision 1, and go on reading their input as they did then.
  /// They see only CSV tables and JPEG or PNG files, take DOT's ids for names, merge levels that
  /// are equal as numbers, and count unusable rows among the held-out ones.
  int revision = 3;
  /// Whether these options were given for another dataset. Those that do not fit are then ignored.
  bool are_borrowed = false;

  bool is_current() const { return revision >= 2; }
  bool reads_as_meant() const { return revision >= 3; }
  /// Whether any flag is set.
  bool has_flags() const { return *this != DataOptions{.revision = revision}; }
  bool operator==(const DataOptions&) const = default;
};

}  // namespace causalgan
