#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace causalgan {

/// How a text is a table.
struct TableShape {
  char separator = ',';
  std::size_t title_records = 0;  ///< above the header
  std::int64_t stated_rows = -1;  ///< a number alone above the header, as CelebA has it
};

/// Judges by the first records. The header is the one that holds the most `expected` names, and
/// failing that, the first that has the shape of the rows below it.
TableShape detect_shape(std::string_view text, std::span<const std::string> expected);

}  // namespace causalgan
