#include "causalgan/data/row_weights.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <regex>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/reshape.h"
#include "causalgan/data/tables/thousands.h"

namespace causalgan {
namespace {

/// A count is whole, so 1,081 and 1.081 both have a thousands separator.
void read_groups_as_thousands(Column& column, const std::string& source) {
  const auto is_grouped = [](const std::string& text) {
    static const std::regex grouped("[1-9][0-9]{0,2}[.,][0-9]{3}");
    return text.size() < 8 && std::regex_match(text, grouped);
  };
  const auto may_be_decimal = [](const std::string& text) {
    return text.ends_with(".000") || text.ends_with(",000");
  };
  if (std::ranges::all_of(column.spellings, may_be_decimal) &&
      std::ranges::any_of(column.spellings, is_grouped)) {
    throw InputError(
        R"(--counts: {}: the zeros in "{:.40}" may be decimals or thousands. Write the counts without a mark.)",
        source, column.spellings.front());
  }
  for (std::string& text : column.spellings) {
    if (is_grouped(text)) text.erase(text.size() - 4, 1);
  }
}

std::vector<double> read_amounts(const Table& table, const std::string& name, bool are_counts,
                                 std::span<const std::int64_t> rows) {
  const char* flag = are_counts ? "--counts" : "--weights";
  Column column = read_for_flag(table, name, flag).select(rows);
  drop_thousands_separators(column);
  if (are_counts) read_groups_as_thousands(column, table.source());
  std::vector<double> spelled;
  for (const std::string& text : column.spellings) {
    const double amount = parse_number(text).value_or(-1);
    if (!(amount >= 0) || std::isinf(amount) || (are_counts && amount != std::floor(amount))) {
      throw InputError(R"({}: {}, line {}: "{:.40}" is not a {}number of 0 or more)", flag,
                       table.source(), column.first_line[spelled.size()], text,
                       are_counts ? "whole " : "");
    }
    spelled.push_back(amount);
  }
  if (std::ranges::count(spelled, 0) == std::ssize(spelled))
    throw InputError(R"({}: column "{}" is 0 in every row, which leaves 0 rows)", flag, name);
  std::vector<double> amounts(rows.size());
  std::ranges::transform(column.cells, amounts.begin(), [&](auto cell) { return spelled[cell]; });
  return amounts;
}

}  // namespace

void repeat_counted_rows(const Table& table, const std::string& column,
                         std::vector<std::int64_t>& rows) {
  constexpr double kMostRows = 10'000'000;
  const std::vector<double> counts = read_amounts(table, column, /*are_counts=*/true, rows);
  if (const double total = std::reduce(counts.begin(), counts.end()); total > kMostRows) {
    throw InputError(
        R"(--counts: column "{}" adds up to {:g} rows, and the limit is 10,000,000. Scale the counts down, which widens the intervals.)",
        column, total);
  }
  std::vector<std::int64_t> repeated;
  for (std::size_t i = 0; i < rows.size(); ++i)
    repeated.insert(repeated.end(), static_cast<std::size_t>(counts[i]), rows[i]);
  rows = std::move(repeated);
}

void drop_weightless_rows(const Table& table, const std::string& column,
                          std::vector<std::int64_t>& rows) {
  const std::vector<double> weights = read_amounts(table, column, /*are_counts=*/false, rows);
  std::vector<std::int64_t> kept;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (weights[i] > 0) kept.push_back(rows[i]);
  }
  rows = std::move(kept);
}

std::vector<float> sampling_weights(const Table& table, const std::string& column,
                                    std::span<const std::int64_t> rows) {
  std::vector<double> weights = read_amounts(table, column, /*are_counts=*/false, rows);
  const double largest = std::ranges::max(weights);
  for (double& weight : weights) weight = std::max(weight / largest, 1e-20);
  const double factor = std::reduce(weights.begin(), weights.end()) /
                        std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  std::vector<float> scaled(weights.size());
  std::ranges::transform(weights, scaled.begin(),
                         [&](double weight) { return static_cast<float>(factor * weight); });
  return scaled;
}

}  // namespace causalgan
