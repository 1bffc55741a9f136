#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "causalgan/core/records.h"
#include "causalgan/data/tables/table_shape.h"

namespace causalgan {

/// One column of a table. Each distinct text, called a *spelling*, is stored once.
struct Column {
  std::string name;
  std::vector<std::string> spellings;    ///< in order of first appearance
  std::vector<std::int64_t> first_line;  ///< the line on which each spelling first appears
  std::vector<std::uint32_t> cells;      ///< for each row, an index into `spellings`
  /// The declared levels of the column's node. One such as NA is then no mark of a missing value.
  std::vector<std::string> levels = {};
  bool has_dates = false;  ///< Whether its dates have been turned into days.

  const std::string& cell(std::int64_t row) const { return spellings[cells[row]]; }
  /// Whether one of the spellings marks a missing value.
  bool is_gap(const std::string& text) const;
  /// Returns a column that has only the given rows, and only the spellings that occur in them.
  Column select(std::span<const std::int64_t> rows) const;
  /// Adds rows that the file does not have, all with this text, as a spelling of their own.
  void append(std::string text, std::int64_t rows = 1);
};

/// Whether a cell marks a missing value: it is empty, or holds NA, N/A, NaN, ? or a similar mark.
bool is_missing(const std::string& cell);

/// Whether rows may help to settle how a dataset is read.
enum class Reading {
  together,
  /// For private runs: adding a row either leaves every other row as it was read, or is refused.
  each_row_alone,
};

/// A text table with a header, whose fields are separated by commas, semicolons, tabs or spaces.
///
/// CelebA's attribute file is such a table. It has a row count above the header, and no name for
/// its first column, which this class calls `file_name`. Tables of other formats are made of
/// columns.
class Table {
 public:
  /// `source` names the text in messages. The `expected` column names help to tell the header from
  /// title lines above it. Throws InputError if there is no header or no row.
  Table(std::string text, std::string source, std::span<const std::string> expected = {},
        Reading reading = Reading::together);
  /// Makes a table of columns that have one cell for each of the `lines`, of which there are some.
  Table(std::vector<Column> columns, std::vector<std::int64_t> lines, std::string source,
        Reading reading);
  /// Reads and decodes a file.
  static Table from_file(const std::filesystem::path& path, std::span<const std::string> expected,
                         Reading reading);

  Reading reading() const { return reading_; }
  const std::string& source() const { return source_; }
  const std::vector<std::string>& header() const { return header_; }
  const std::vector<std::string>& first_row() const { return first_row_; }
  /// Returns the row count that a line above the header states, or -1 if there is no such line.
  std::int64_t stated_rows() const { return shape_.stated_rows; }

  /// Whether a column has this name, ignoring case.
  bool has_column(const std::string& name) const { return !places_of(name).empty(); }
  /// Reads the named columns in one pass. The other columns are not stored.
  std::vector<Column> read(std::span<const std::string> names) const;
  Column read(const std::string& name) const { return std::move(read({&name, 1}).front()); }
  /// Reads every column that none of `names` stands for, in the order of the header.
  std::vector<Column> read_all_but(std::span<const std::string> names) const;
  /// Returns the line of the file on which each row starts.
  std::vector<std::int64_t> lines() const;

  /// Leaves out the rows with these indices, which are sorted. Some row must remain.
  void drop_rows(std::span<const std::int64_t> rows);
  /// Replaces the column of that name, or else adds it. It must have a cell for each row.
  void put(Column column);
  /// The column that is known to name the images, or an empty text.
  const std::string& file_column() const { return file_column_; }
  void set_file_column(std::string name) { file_column_ = std::move(name); }

 private:
  /// Calls `use` with the reader at each row.
  void for_each_row(const std::function<void(const RecordReader&)>& use) const;
  std::vector<Column> read_places(const std::vector<std::size_t>& places) const;
  std::vector<std::size_t> places_of(const std::string& name) const;
  RecordReader reader_at_header() const;

  std::string text_;
  std::string source_;
  Reading reading_;
  TableShape shape_;
  std::vector<std::string> header_;
  // Maps each column's name, after fold_name, to its index in header_.
  std::multimap<std::string, std::size_t> places_;
  std::vector<std::string> first_row_;
  std::size_t text_fields_ = 0;        // how many of the header's names come from the text
  std::map<std::size_t, Column> put_;  // by their index in header_; they hide those of the text
  std::vector<std::int64_t> lines_;    // only in a table that has no text
  std::vector<std::int64_t> dropped_lines_;  // sorted
  std::string file_column_;
};

}  // namespace causalgan
