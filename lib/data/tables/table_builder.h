#pragma once

#include <unordered_map>

#include "causalgan/data/tables/table.h"

namespace causalgan {

/// Collects a table row by row, for formats in which each row names its own columns.
class TableBuilder {
 public:
  /// Starts a row, whose cells are all empty. Messages will call its place `line`.
  void add_row(std::int64_t line);
  /// Sets a cell of the newest row. Names that differ only in case are one column. Throws
  /// InputError if the row has that cell already, or if the table grows beyond its limit.
  void set(const std::string& name, std::string_view text);

  std::int64_t rows() const { return std::ssize(lines_); }
  /// Throws InputError if there is no row or no column.
  Table finish(std::string source, Reading reading) &&;

 private:
  void add_cell(std::size_t place, const std::string& text);
  /// Gives a column empty cells until it has `rows` of them.
  void pad(std::size_t place, std::size_t rows);

  std::vector<Column> columns_;
  std::vector<std::unordered_map<std::string, std::uint32_t>> known_;  // each column's spellings
  std::unordered_map<std::string, std::size_t> places_;                // by folded name
  std::vector<std::int64_t> lines_;
};

/// Returns the column with each spelling replaced by the one of the same index in `spellings`.
/// Spellings that become equal are merged.
Column respelled(const Column& column, const std::vector<std::string>& spellings);

}  // namespace causalgan
