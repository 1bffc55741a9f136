#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace causalgan {

/// Describes how a text is laid out as a table.
struct TableShape {
  char separator = ',';
  std::size_t title_records = 0;  ///< the number of records above the header
  /// The row count that stands alone above the header, as in CelebA's files, or -1 if there is
  /// none.
  std::int64_t stated_rows = -1;
};

/// Detects the separator and the header from the first records of `text`. The header is the record
/// that holds the most `expected` names, or failing that, the first record that has the shape of
/// the rows below it.
TableShape detect_shape(std::string_view text, std::span<const std::string> expected);

/// Finds the shape without looking at any row: the header is the first record that holds all
/// `expected` names. If there is none, the table is of no use, and this gives `detect_shape`.
TableShape shape_from_header(std::string_view text, std::span<const std::string> expected);

}  // namespace causalgan
