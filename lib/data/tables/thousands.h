#pragma once

#include "data/tables/table.h"

namespace causalgan {

/// Respells a column of numbers such as 1,237.5 or 1.237,5 or 1 237 without its thousands
/// separators, if its values together leave only one reading. Otherwise it changes nothing.
void drop_thousands_separators(Column& column);

}  // namespace causalgan
