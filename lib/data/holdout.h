#pragma once

#include <optional>

#include "data/dataset.h"

namespace causalgan {

/// For each of the table's `rows`, whether it is kept from training. That is a `share` of them,
/// picked by a fixed hash so that every seed holds out the same; or without one, what the dataset's
/// partition file does not mark for training. Rows with equal values in the column `group_by`, if
/// it is not empty, stay together.
std::vector<bool> held_out_rows(const Dataset& dataset, std::int64_t rows,
                                std::optional<double> share, const std::string& group_by);

}  // namespace causalgan
