#pragma once

#include <optional>

#include "causalgan/data/dataset.h"

namespace causalgan {

/// Whether `held_out_rows` follows any rule.
bool holds_rows_out(const Dataset& dataset, std::optional<double> share);

/// Returns, for each of the table's `rows`, whether it is held out of training. With a `share`,
/// that share of the rows is picked by a fixed hash, so every seed holds out the same rows. Without
/// one, the rows that the dataset's split column or partition file does not mark for training are
/// held out, or else those that its test lists name. If `group_by` names a column, rows with equal
/// values in it stay together.
std::vector<bool> held_out_rows(const Dataset& dataset, std::int64_t rows,
                                std::optional<double> share, const std::string& group_by);

/// Holds out each row with the probability `share`, by a hash of its value in `names` under a
/// secret `key`, if there is one. A row's side thus depends on no other row, and not on its place.
std::vector<bool> held_out_by_name(const Column& names, double share, const std::string& key = "");

/// The same for rows without names, by a hash of all their cells, and of their image in an IDX
/// file. Equal rows are told apart by how many of them come before, which adding a row changes only
/// for rows that are interchangeable with it.
std::vector<bool> held_out_by_content(const Dataset& dataset, double share,
                                      const std::string& key = "");

}  // namespace causalgan
