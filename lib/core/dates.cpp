#include "causalgan/core/dates.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <regex>

#include "causalgan/core/text.h"

namespace causalgan {
namespace {

constexpr std::int64_t kSecondsInDay = 86'400;

/// Returns the fraction of a day that the rest of a date spells.
std::optional<double> parse_time(const std::string& text) {
  static const std::regex time(
      R"([T ](\d\d?):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)?(?: ?([AP])M)?(?:Z| ?([+-]\d\d):?(\d\d))?)");
  std::smatch parts;
  if (text.empty()) return 0;
  if (!std::regex_match(text, parts, time)) return std::nullopt;
  const auto number = [&](int i) { return parts[i].matched ? std::stoi(parts[i]) : 0; };
  if (number(1) > 23) return std::nullopt;
  const int hours = parts[4].matched ? number(1) % 12 + (parts[4] == "P" ? 12 : 0) : number(1);
  const int zone = 60 * number(5) + (parts[5].str().starts_with('-') ? -number(6) : number(6));
  return (60.0 * (60 * hours + number(2) - zone) + number(3)) / kSecondsInDay;
}

/// Respells 3 Apr 2021, 03APR2021 and April 3, 2021 as 2021-4-3. Other text stays as it is.
std::string without_month_name(std::string_view text) {
  static const std::regex day_first(R"((\d\d?)[ -]?([A-Za-z]{3,9})\.?[ -]?(\d{4})(.*))");
  static const std::regex month_first(R"(([A-Za-z]{3,9})\.? (\d\d?),? (\d{4})(.*))");
  static constexpr std::array<std::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  std::string own(text);
  std::smatch parts;
  const bool starts_with_day = std::regex_match(own, parts, day_first);
  if (!starts_with_day && !std::regex_match(own, parts, month_first)) return own;
  const std::string name = to_lower(parts.str(starts_with_day ? 2 : 1));
  const auto* month = std::ranges::find_if(kMonths, [&](auto m) { return m.starts_with(name); });
  return fmt::format("{}-{}-{}{}", parts.str(3), month - kMonths.begin() + 1,
                     parts.str(starts_with_day ? 1 : 2), parts.str(4));
}

}  // namespace

bool lacks_century(std::string_view text) {
  static const std::regex form(R"(\d\d?([-/ ])(\d\d?|[A-Za-z]{3})\1\d\d( .{4,12})?)");
  return text.size() <= 40 && std::regex_match(text.begin(), text.end(), form);
}

std::optional<double> parse_date(std::string_view text, DateOrder order) {
  static const std::regex year_first(R"((\d{4})([-/.])(\d\d?)\2(\d\d?)(.*))");
  static const std::regex year_last(R"((\d\d?)([-/.])(\d\d?)\2(\d{4})(.*))");
  static const std::regex digits(R"(((?:19|20)\d\d)()(\d\d)(\d\d)())");
  if (text.size() < 8 || text.size() > 40) return std::nullopt;
  const std::string numeric = without_month_name(text);
  std::smatch parts;
  const auto matches = [&](const std::regex& form) {
    return std::regex_match(numeric, parts, form);
  };
  const bool starts_with_year = matches(year_first) || matches(digits);
  if (!starts_with_year && (order == DateOrder::unknown || !matches(year_last)))
    return std::nullopt;
  std::array<int, 3> numbers = {std::stoi(parts[1]), std::stoi(parts[3]), std::stoi(parts[4])};
  if (!starts_with_year) std::ranges::reverse(numbers);
  if (!starts_with_year && order == DateOrder::month_first) std::swap(numbers[1], numbers[2]);
  const auto date = std::chrono::year(numbers[0]) / numbers[1] / numbers[2];
  const std::optional<double> time = parse_time(parts[5]);
  if (!date.ok() || !time) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) + *time;
}

std::string format_date(double days, bool with_time) {
  using namespace std::chrono;
  constexpr double kFirst = -719'162;  // These are the days of the years 1 to 9999.
  constexpr double kLast = 2'932'896;
  days = std::fmin(std::fmax(with_time ? days : std::round(days), kFirst), kLast);
  const sys_seconds moment{seconds(std::llround(days * kSecondsInDay))};
  const year_month_day date{floor<std::chrono::days>(moment)};
  const hh_mm_ss time(moment - sys_days(date));
  const std::string day =
      fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  return with_time ? fmt::format("{} {:02}:{:02}:{:02}", day, time.hours().count(),
                                 time.minutes().count(), time.seconds().count())
                   : day;
}

}  // namespace causalgan
