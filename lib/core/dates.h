#pragma once

#include <optional>
#include <string>
#include <string_view>

// A date is a number of days since 1970-01-01, and its fraction is the time of day.
namespace causalgan {

/// Which of the first two numbers of a date such as 03/04/2021 is the month.
enum class DateOrder { unknown, day_first, month_first };

/// Reads a date that starts with its year, as 2021-04-03, 2021/4/3 and 20210403 do, one that names
/// its month in English, or one that ends with its year if its `order` is known. A time may follow.
/// One with a zone is turned into UTC.
std::optional<double> parse_date(std::string_view text, DateOrder order = DateOrder::unknown);

/// Whether a text is a date with only two digits for its year, such as 3/4/21.
bool lacks_century(std::string_view text);

/// Writes 2021-04-03, or `with_time`, 2021-04-03 14:30:00.
std::string format_date(double days, bool with_time);

}  // namespace causalgan
