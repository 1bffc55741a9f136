#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/records.h"
#include "data/tables/table_shape.h"

namespace causalgan {

/// One column of a table. Each spelling is stored once.
struct Column {
  std::string name;
  std::vector<std::string> spellings;    ///< in order of first appearance
  std::vector<std::int64_t> first_line;  ///< where each spelling first appears, from 1
  std::vector<std::uint32_t> cells;      ///< for each row, an index into `spellings`

  const std::string& cell(std::int64_t row) const { return spellings[cells[row]]; }
  /// Only these rows, and only their spellings.
  Column select(std::span<const std::int64_t> rows) const;
};

/// An empty cell, NA, N/A, NaN or ?, and their like.
bool is_missing(const std::string& cell);

/// A text table under a header, separated by commas, semicolons, tabs or spaces.
///
/// CelebA's attribute file is one: it has a row count above the header, and no name for its first
/// column, which is called `file_name` here.
class Table {
 public:
  /// `source` names the text in messages. Names that are `expected` help to tell the header from
  /// titles. Throws InputError if there is no header or no row.
  Table(std::string text, std::string source, std::span<const std::string> expected = {});

  const std::string& source() const { return source_; }
  const std::vector<std::string>& header() const { return header_; }
  const std::vector<std::string>& first_row() const { return first_row_; }
  /// What a line above the header says, or -1.
  std::int64_t stated_rows() const { return shape_.stated_rows; }

  /// Whether a column has this name, in any case.
  bool has_column(const std::string& name) const { return !places_of(name).empty(); }
  /// Reads the named columns in one pass. The others cost no memory.
  std::vector<Column> read(std::span<const std::string> names) const;
  Column read(const std::string& name) const { return std::move(read({&name, 1}).front()); }

 private:
  std::vector<std::size_t> places_of(const std::string& name) const;
  RecordReader reader_at_header() const;

  std::string text_;
  std::string source_;
  TableShape shape_;
  std::vector<std::string> header_;
  std::multimap<std::string, std::size_t> places_;  // by fold_name
  std::vector<std::string> first_row_;
};

}  // namespace causalgan
