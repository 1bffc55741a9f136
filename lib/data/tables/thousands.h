#pragma once

#include <optional>

#include "causalgan/data/tables/table.h"

namespace causalgan {

/// Removes the thousands separators from a column of numbers such as 1,237.5 or 1.237,5 or 1 237.
/// The column is left unchanged unless its values together allow only one reading.
void drop_thousands_separators(Column& column);

/// What a user has said separates a number's decimals.
enum class DecimalMark { unstated, point, comma };

/// Reads a number, with or without thousands separators, from its own text alone.
///
/// If the mark is `unstated`, a point is the decimal mark. So is a comma that cannot separate
/// thousands, as in 3,5. It returns nothing for 1,250 and 1.250,5, which need a stated mark.
std::optional<double> read_number_alone(std::string_view text, DecimalMark mark);

}  // namespace causalgan
