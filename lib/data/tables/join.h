#pragma once

#include "causalgan/data/data_options.h"
#include "causalgan/data/tables/table.h"

namespace causalgan {

/// --join: adds the columns of `other`. Rows are matched by those of the options' keys that both
/// tables have, or else by all columns that they share, and a row without a match gets missing
/// values. Throws InputError if the tables disagree about a row, in a key or in one of `nodes`.
/// With borrowed options, a table that does not fit is skipped. Returns the names of the added
/// columns.
std::vector<std::string> join_table(Table& table, const Table& other, const DataOptions& options,
                                    std::span<const std::string> nodes = {});

}  // namespace causalgan
