#pragma once

#include "causalgan/data/tables/table.h"

// The flags that change a table after it is read. In each of them, what becomes of a row depends on
// no other row of that table. Each throws InputError, which names its flag, for a value that does
// not fit the table. If the flag `is_borrowed` from a run on other data, it is skipped instead.
namespace causalgan {

/// Reads a column that `flag` names, or throws InputError with the nearest name.
Column read_for_flag(const Table& table, const std::string& name, std::string_view flag);

/// Whether a cell has the value that a user typed. Case does not count, and 1.0 equals 1.
bool cell_equals(const std::string& cell, const std::string& typed);

/// --map: applies COLUMN:FROM=TO,... to a column, or with * for COLUMN to those of all `nodes`. A
/// borrowed rule skips a column that is mapped already, unless it is one of those just `joined`.
void map_values(Table& table, const std::string& rule, std::span<const std::string> nodes,
                bool is_borrowed, std::span<const std::string> joined = {});

/// --list-column: gives each of the `wanted` names that is an item in the column's lists a column
/// of its own, with 1 for the rows that list it and 0 for the others. With `keeps_commas`, an
/// item may have commas of its own.
void add_list_columns(Table& table, const std::string& column, std::span<const std::string> wanted,
                      bool is_borrowed, bool keeps_commas = true);

/// Returns the name of a column whose lists have `item`, or an empty text.
std::string column_that_lists(const Table& table, const std::string& item);

/// The column that a condition such as "age>=18" is about.
std::string column_of_condition(const std::string& condition);

/// --where: returns for each row whether it meets the conditions. Equalities on one column are
/// alternatives, and everything else must hold together. Without conditions, the result is empty.
std::vector<bool> rows_where(const Table& table, std::span<const std::string> conditions,
                             bool is_borrowed);

}  // namespace causalgan
