#include "causalgan/data/tables/missing.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/infer.h"

namespace causalgan {
namespace {

/// Returns each spelling's share of the values in `rows` that are not missing.
std::vector<double> spelling_shares(const Column& column, std::span<const std::int64_t> rows) {
  std::vector<double> shares(column.spellings.size());
  for (const std::int64_t row : rows) ++shares[column.cells[row]];
  double present = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (column.is_gap(column.spellings[i])) shares[i] = 0;
    present += shares[i];
  }
  for (double& share : shares) share /= present;
  return shares;
}

struct Shift {
  double size = 0;  // the change in a share, or in a mean measured in standard deviations
  std::string text;
};

Shift shift_of(const Column& column, std::span<const std::int64_t> all,
               std::span<const std::int64_t> kept) {
  const std::vector<double> before = spelling_shares(column, all);
  const std::vector<double> after = spelling_shares(column, kept);
  Shift largest;
  double mean_before = 0;
  double mean_after = 0;
  double squares = 0;
  bool measured = column.spellings.size() > kMostIntegerLevels;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (before[i] == 0) continue;
    const std::optional<double> number = parse_number(column.spellings[i]);
    const double x = number.value_or(0);
    measured &= number.has_value();
    mean_before += before[i] * x;
    mean_after += after[i] * x;
    squares += before[i] * x * x;
    if (const double size = std::abs(after[i] - before[i]); size > largest.size) {
      largest = {size, fmt::format("P({}={}) from {:.3f} to {:.3f}", column.name,
                                   column.spellings[i], before[i], after[i])};
    }
  }
  const double deviation = std::sqrt(squares - mean_before * mean_before);
  if (!measured || !std::isnormal(deviation)) return largest;
  return {
      std::abs(mean_after - mean_before) / deviation,
      fmt::format("the mean of {} from {:.4g} to {:.4g}", column.name, mean_before, mean_after)};
}

std::string largest_shifts(const std::vector<Column>& columns, std::span<const std::int64_t> all,
                           std::span<const std::int64_t> kept) {
  std::vector<Shift> shifts;
  shifts.reserve(columns.size());
  for (const Column& column : columns) shifts.push_back(shift_of(column, all, kept));
  std::ranges::stable_sort(shifts, std::greater(), &Shift::size);
  std::vector<std::string> texts;
  for (const Shift& shift : shifts) {
    if (shift.size > 0) texts.push_back(shift.text);
  }
  return texts.empty() ? "no marginal" : list_some(texts, 5);
}

}  // namespace

void handle_missing(const std::vector<Column>& columns, Missing policy, const std::string& source,
                    std::vector<std::int64_t>& rows, bool tell_shifts) {
  if (policy == Missing::level || policy == Missing::model) return;
  std::vector<bool> incomplete(columns.front().cells.size());
  for (const Column& column : columns) {
    if (std::ranges::none_of(column.spellings, is_missing)) continue;
    for (const std::int64_t row : rows) {
      if (!column.is_gap(column.cell(row))) continue;
      incomplete[row] = true;
      if (policy == Missing::drop) continue;
      throw InputError(R"({}, line {}: column "{}" has a missing value ("{}"). )"
                       "Fill it in, or pass --missing model, --missing drop or --missing level.{}",
                       source, column.first_line[column.cells[row]], column.name, column.cell(row),
                       column.cell(row).empty()
                           ? ""
                           : " If it is a level, declare the node's levels with --node.");
    }
  }
  if (std::ranges::find(incomplete, true) == incomplete.end()) return;

  const std::vector<std::int64_t> all = rows;
  std::erase_if(rows, [&](std::int64_t row) { return incomplete[row]; });
  if (rows.empty())
    throw InputError("{}: every row has a missing value, which leaves 0 rows", source);
  log_warning(
      "dropped {} of {} with a missing value.{}", all.size() - rows.size(),
      count_of(std::ssize(all), "row"),
      tell_shifts ? fmt::format(" That shifts {}.", largest_shifts(columns, all, rows)) : "");
}

}  // namespace causalgan
