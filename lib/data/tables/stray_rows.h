#pragma once

#include "causalgan/data/tables/table.h"

namespace causalgan {

/// Leaves out the rows that are no data, and says so: further headers below the first, as survey
/// tools write them, and rows of totals or means. It judges by the columns of `nodes`. A table
/// whose rows are read alone stays as it is.
void drop_stray_rows(Table& table, std::span<const std::string> nodes);

}  // namespace causalgan
