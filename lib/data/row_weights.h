#pragma once

#include "causalgan/data/tables/table.h"

// In these, `rows` are rows of the table. They throw InputError for a cell that does not suit.
namespace causalgan {

/// --counts: repeats each of `rows` as often as its cell in `column` says.
void repeat_counted_rows(const Table& table, const std::string& column,
                         std::vector<std::int64_t>& rows);

/// --weights: removes those of `rows` whose cell in `column` is 0.
void drop_weightless_rows(const Table& table, const std::string& column,
                          std::vector<std::int64_t>& rows);

/// --weights: the sampling weight of each of `rows`. They are scaled to add up to the number of
/// unweighted rows that would tell as much (Kish 1965), so their unit does not matter.
std::vector<float> sampling_weights(const Table& table, const std::string& column,
                                    std::span<const std::int64_t> rows);

}  // namespace causalgan
