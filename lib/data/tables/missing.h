#pragma once

#include "data/tables/table.h"

namespace causalgan {

/// What to do about a missing value in a node's column.
enum class Missing {
  error,
  drop,   ///< leave its row out
  level,  ///< make "missing" a level of the node
};

/// Looks at `rows` only. Throws InputError for `error`. For `drop`, it removes rows from the list,
/// and logs how many, and with `tell_shifts`, how the columns' distributions shift.
void handle_missing(const std::vector<Column>& columns, Missing policy, const std::string& source,
                    std::vector<std::int64_t>& rows, bool tell_shifts = true);

}  // namespace causalgan
