#include "causalgan/data/tables/thousands.h"

#include <algorithm>
#include <array>
#include <optional>

#include "causalgan/core/text.h"

namespace causalgan {
namespace {

struct Convention {
  std::string_view thousands;
  char decimal;
};

constexpr std::array<std::string_view, 7> kThousandsMarks = {",",      ".", " ", "\u00a0",
                                                             "\u202f", "'", "’"};

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Rewrites a number with a decimal point and no thousands separators. Returns nothing if `text`
/// does not follow the convention.
std::optional<std::string> respell(std::string_view text, const Convention& convention) {
  const std::size_t sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  std::string plain(text.substr(0, sign));
  const std::size_t mark = text.find(convention.decimal);
  std::string_view whole = text.substr(0, mark).substr(sign);
  for (bool first = true;; first = false) {
    const std::size_t end = whole.find(convention.thousands);
    const std::string_view group = whole.substr(0, end);
    const bool last = end == std::string_view::npos;
    const bool fits =
        first ? last || (group.size() <= 3 && !group.starts_with('0')) : group.size() == 3;
    if (!is_digits(group) || !fits) return std::nullopt;
    plain += group;
    if (last) break;
    whole.remove_prefix(end + convention.thousands.size());
  }
  if (mark == std::string_view::npos) return plain;
  if (!is_digits(text.substr(mark + 1))) return std::nullopt;
  return plain.append(".").append(text.substr(mark + 1));
}

}  // namespace

void drop_thousands_separators(Column& column) {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(column.spellings, holds); };
  const auto has = [&](char mark) {
    return any([&](const std::string& text) { return text.find(mark) != std::string::npos; });
  };
  // If every value parses as it is and the column has only points or only commas, that mark could
  // be the decimal mark, so the column is left alone.
  const bool is_plain =
      !any([](const std::string& text) { return !is_missing(text) && !parse_number(text); });
  if (is_plain && !(has('.') && has(','))) return;

  std::vector<std::vector<std::string>> readings;
  for (const std::string_view thousands : kThousandsMarks) {
    for (const char decimal : {'.', ','}) {
      if (thousands.front() == decimal) continue;
      std::vector<std::string> reading;
      for (const std::string& text : column.spellings) {
        std::optional<std::string> plain =
            is_missing(text) ? text : respell(text, {thousands, decimal});
        if (!plain) break;
        reading.push_back(*std::move(plain));
      }
      if (reading.size() == column.spellings.size()) readings.push_back(std::move(reading));
    }
  }
  if (!readings.empty() && std::ranges::count(readings, readings.front()) == std::ssize(readings)) {
    column.spellings = std::move(readings.front());
  }
}

std::optional<double> read_number_alone(std::string_view text, DecimalMark mark) {
  const auto read_with = [&](char decimal) -> std::optional<double> {
    for (const std::string_view thousands : kThousandsMarks) {
      if (thousands.front() == decimal) continue;
      if (const auto plain = respell(text, {thousands, decimal})) return parse_number(*plain);
    }
    const bool has_other_mark = text.find(decimal == '.' ? ',' : '.') != std::string_view::npos;
    return has_other_mark ? std::nullopt : parse_number(text);
  };
  const std::optional<double> by_point = read_with('.');
  const std::optional<double> by_comma = read_with(',');
  if (mark != DecimalMark::unstated) return mark == DecimalMark::point ? by_point : by_comma;
  if (text.find('.') != std::string_view::npos) return by_point;
  if (by_point && by_comma && by_point != by_comma) return std::nullopt;
  return by_point ? by_point : by_comma;
}

}  // namespace causalgan
