#pragma once

#include "data/tables/table.h"

namespace causalgan {

/// Removes the thousands separators from a column of numbers such as 1,237.5 or 1.237,5 or 1 237.
/// The column is left unchanged unless its values together allow only one reading.
void drop_thousands_separators(Column& column);

}  // namespace causalgan
