#pragma once

#include "causalgan/data/tables/table.h"

namespace causalgan {

/// What to do about a missing value in a node's column.
enum class Missing {
  error,
  drop,   ///< leave out the row that has the missing value
  level,  ///< make "missing" a level of the node
  model,  ///< keep the row, with NaN for the missing value, and learn from the rest of it
};

/// Applies `policy` to the missing values in `rows`, and ignores all other rows. Under `error`, a
/// missing value throws InputError. Under `drop`, its row is removed from `rows`, and a warning
/// says how many were. With `tell_shifts`, the warning also says how the columns' distributions
/// shift.
void handle_missing(const std::vector<Column>& columns, Missing policy, const std::string& source,
                    std::vector<std::int64_t>& rows, bool tell_shifts = true);

}  // namespace causalgan
