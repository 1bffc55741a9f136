#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace causalgan {

/// One column of a table. Each spelling is stored once.
struct Column {
  std::string name;
  std::vector<std::string> spellings;    ///< in order of first appearance
  std::vector<std::int64_t> first_line;  ///< where each spelling first appears, from 1
  std::vector<std::uint32_t> cells;      ///< for each row, an index into `spellings`
};

/// A text table under a header, separated by commas, semicolons, tabs or spaces.
///
/// CelebA's attribute file is one: it has a row count above the header, and no name for its first
/// column, which is called `file_name` here.
class Table {
 public:
  /// `source` names the text in messages. Throws InputError if there is no header or no row.
  Table(std::string text, std::string source);

  const std::string& source() const { return source_; }
  const std::vector<std::string>& header() const { return header_; }
  const std::vector<std::string>& first_row() const { return first_row_; }

  /// Reads the named columns in one pass. The others cost no memory.
  std::vector<Column> read(std::span<const std::string> names) const;

 private:
  std::string text_;
  std::string source_;
  char separator_ = ',';
  std::int64_t stated_rows_ = -1;
  std::vector<std::string> header_;
  std::vector<std::string> first_row_;
};

}  // namespace causalgan
