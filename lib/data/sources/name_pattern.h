#pragma once

#include <optional>

#include "causalgan/data/tables/table.h"

namespace causalgan {

/// Takes labels from a file's name, as in "{age}_{sex}_*" for "26_1_0_2017.jpg".
///
/// A field in braces and a * each stand for any text within one part of a path, and take as little
/// as they can, from the left. A # stands for digits. The pattern must match the whole name, with
/// or without its extension. With slashes, it also matches that many of the folders above.
class NamePattern {
 public:
  /// Throws InputError if the pattern has no field, or is malformed.
  explicit NamePattern(std::string_view pattern);

  const std::vector<std::string>& fields() const { return fields_; }
  /// Returns the text of each field, or nothing if the path does not match.
  std::optional<std::vector<std::string>> match(std::string_view path) const;

 private:
  std::optional<std::vector<std::string>> match_whole(std::string_view name) const;

  std::string steps_;  // the pattern, with each field shortened to its opening brace
  std::vector<std::string> fields_;
};

/// Adds a column for each of the pattern's fields. Names that do not match get missing values and a
/// warning. Returns false, and changes nothing, if no name matches.
bool add_name_columns(Table& table, const Column& names, const NamePattern& pattern);

}  // namespace causalgan
