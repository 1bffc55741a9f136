#include "causalgan/data/tables/stray_rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/tidy.h"

namespace causalgan {
namespace {

/// A column, with what tells a stray cell from the others.
struct Profile {
  explicit Profile(Column cells) : column(std::move(cells)), counts(column.spellings.size()) {
    for (const std::uint32_t cell : column.cells) ++counts[cell];
    std::int64_t numeric = 0;
    std::int64_t words = 0;
    for (std::size_t i = 0; const std::string& text : column.spellings) {
      numbers.push_back(parse_number(text).value_or(NAN));
      if (!is_gap_mark(text)) (std::isnan(numbers.back()) ? words : numeric) += counts[i];
      ++i;
    }
    is_numeric = numeric > words;
  }

  double number(std::int64_t row) const { return numbers[column.cells[row]]; }
  bool is_empty(std::int64_t row) const { return is_gap_mark(column.cell(row)); }
  /// Whether the cell has a word that no other row has, among numbers or a few levels.
  bool has_odd_word(std::int64_t row) const {
    return !is_empty(row) && std::isnan(number(row)) && counts[column.cells[row]] == 1 &&
           (is_numeric || 4 * counts.size() <= column.cells.size() + 12);
  }

  Column column;
  std::vector<std::int64_t> counts;
  std::vector<double> numbers;
  bool is_numeric;
};

using Profiles = std::vector<Profile>;

/// One odd word is a typo or a rare level. A header has nothing else.
bool is_further_header(const Profiles& columns, std::int64_t row) {
  const auto odd =
      std::ranges::count_if(columns, [&](const Profile& c) { return c.has_odd_word(row); });
  return odd >= 2 && std::ranges::none_of(columns, [&](const Profile& c) {
           return !c.is_empty(row) &&
                  (!std::isnan(c.number(row)) || c.counts[c.column.cells[row]] > 1);
         });
}

/// Whether a cell shows `value`, to the decimals that it has.
bool shows(const Profile& column, std::int64_t row, double value) {
  const std::string& text = column.column.cell(row);
  const std::size_t mark = std::min(text.find_first_of(".,"), text.size() - 1);
  const double unit = std::pow(10.0, -static_cast<double>(text.size() - 1 - mark));
  return std::abs(column.number(row) - value) <= 0.51 * unit + 1e-9 * std::abs(value);
}

enum Summary : std::size_t { kSum, kMean, kDeviation, kCount, kLeast, kMost, kSummaries };
using Summaries = std::array<double, kSummaries>;

Summaries summarise(const Profile& column, std::span<const std::int64_t> rows) {
  Summaries all = {0, 0, 0, 0, HUGE_VAL, -HUGE_VAL};
  for (const std::int64_t row : rows) {
    const double x = column.number(row);
    if (std::isnan(x)) continue;
    all = {all[kSum] + x,
           0,
           all[kDeviation] + x * x,
           all[kCount] + 1,
           std::min(all[kLeast], x),
           std::max(all[kMost], x)};
  }
  all[kMean] = all[kSum] / all[kCount];
  all[kDeviation] = std::sqrt((all[kDeviation] - all[kSum] * all[kMean]) / (all[kCount] - 1));
  return all;
}

/// Whether all numbers of a row are one and the same summary of `rows`. A true row could be that by
/// chance, so it must also have a label, or a sum that no single row comes near.
bool summarises(const Profiles& columns, std::int64_t row, std::span<const std::int64_t> rows) {
  std::array<bool, kSummaries> fits;
  fits.fill(rows.size() > 1);
  int numbers = 0;
  bool stands_out = false;
  for (const Profile& column : columns) {
    const double x = column.number(row);
    if (std::isnan(x)) continue;
    ++numbers;
    const Summaries all = summarise(column, rows);
    for (std::size_t s = 0; s < kSummaries; ++s) fits[s] = fits[s] && shows(column, row, all[s]);
    const double largest = std::max(std::abs(all[kLeast]), std::abs(all[kMost]));
    stands_out = stands_out || std::abs(x) > 3 * largest ||
                 (largest == 1 && column.counts.size() <= 6 && x != std::round(x));
  }
  const bool has_label =
      std::ranges::any_of(columns, [&](const Profile& c) { return c.has_odd_word(row); });
  const auto says_total = [&](const Profile& c) {
    return c.has_odd_word(row) && to_lower(c.column.cell(row)).find("total") != std::string::npos;
  };
  // A total may be out of date, or be the only cell of its row that the graph uses.
  if (std::ranges::any_of(columns, says_total) && (stands_out || fits[kSum])) return true;
  return numbers > 0 &&
         (stands_out ? fits[kSum] || fits[kMean] || fits[kCount]
                     : has_label && numbers > 1 && (fits[kSum] || fits[kMean] || fits[kDeviation]));
}

}  // namespace

void drop_stray_rows(Table& table, std::span<const std::string> nodes) {
  constexpr std::int64_t kMostAtAnEnd = 6;
  std::vector<std::string> names;
  std::ranges::copy_if(nodes, std::back_inserter(names),
                       [&](const auto& name) { return table.has_column(name); });
  if (names.empty() || table.reading() != Reading::together) return;
  Profiles columns;
  for (Column& column : table.read(names)) columns.emplace_back(std::move(column));
  const auto count = std::ssize(columns.front().column.cells);
  if (count < kMostAtAnEnd) return;

  std::vector<std::int64_t> stray;
  std::vector<std::int64_t> data;
  std::size_t section = 0;  // It is where the rows after the last subtotal start.
  for (std::int64_t row = 0; row < count; ++row) {
    const auto names_total = [&](const Profile& c) {
      return c.has_odd_word(row) && has_ending(c.column.cell(row), {"total"});
    };
    const bool is_header = data.empty() && row < 3 && is_further_header(columns, row);
    const bool is_summary =
        (row >= count - kMostAtAnEnd && std::ssize(data) >= 5 && summarises(columns, row, data)) ||
        (std::ranges::any_of(columns, names_total) &&
         summarises(columns, row, std::span(data).subspan(section)));
    (is_header || is_summary ? stray : data).push_back(row);
    if (is_summary) section = data.size();
  }
  if (stray.empty()) return;
  const std::vector<std::int64_t> lines = table.lines();
  std::vector<std::string> places;
  places.reserve(stray.size());
  for (const std::int64_t row : stray) places.push_back(std::to_string(lines[row]));
  log_warning("{}: left out {} of headings or totals, on line {}", table.source(),
              count_of(std::ssize(stray), "row"), list_some(places));
  table.drop_rows(stray);
}

}  // namespace causalgan
