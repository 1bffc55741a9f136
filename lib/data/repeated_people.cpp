#include "causalgan/data/repeated_people.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <regex>

#include "causalgan/core/text.h"
#include "causalgan/data/tables/person_id.h"

namespace causalgan {
namespace {

using Pairs = std::vector<std::pair<std::size_t, std::size_t>>;

bool looks_like_id(const std::string& name, const std::string& first_cell) {
  constexpr std::size_t kLongest = 100;  // The matcher recurses for each letter.
  static const std::regex of_name("(.*[ _.-][iI][dD]|.*[a-z]I[dD]|[iI][dD][ _.-].*)");
  static const std::regex of_value("[A-Za-z]+[ _-]?[0-9]{2,}");
  return is_named_like_person_id(name) || std::regex_match(name.substr(0, kLongest), of_name) ||
         std::regex_match(first_cell.substr(0, kLongest), of_value);
}

/// Each row with the last one before it that has the same id.
Pairs neighbours_in(const Column& ids) {
  Pairs pairs;
  std::vector<std::size_t> last(ids.spellings.size(), SIZE_MAX);
  for (std::size_t row = 0; row < ids.cells.size(); ++row) {
    const std::size_t before = std::exchange(last[ids.cells[row]], row);
    if (before != SIZE_MAX) pairs.emplace_back(before, row);
  }
  return pairs;
}

/// By how many standard errors the pairs are more alike than any two rows. Numbers are compared by
/// their ranks, and other values by whether they are equal.
double resemblance(const Column& column, const Pairs& pairs) {
  const auto rows = static_cast<double>(column.cells.size());
  std::vector<double> shares(column.spellings.size());
  for (const std::uint32_t cell : column.cells) shares[cell] += 1 / rows;
  std::vector<std::pair<double, std::size_t>> numbers;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (const auto number = parse_number(column.spellings[i])) numbers.emplace_back(*number, i);
  }
  const bool is_numeric = 2 * numbers.size() > shares.size();
  std::ranges::sort(numbers);
  double present = 0;
  for (const auto& [number, i] : numbers) present += shares[i];
  std::vector<double> ranks(shares.size());
  double variance = 0;
  for (double below = 0; const auto& [number, i] : numbers) {
    ranks[i] = below + (shares[i] - present) / 2;
    below += shares[i];
    variance += shares[i] * ranks[i] * ranks[i];
  }
  const double chance = std::inner_product(shares.begin(), shares.end(), shares.begin(), 0.0);
  double excess = 0;
  for (const auto& [one, other] : pairs) {
    const std::uint32_t a = column.cells[one];
    const std::uint32_t b = column.cells[other];
    excess += is_numeric ? ranks[a] * ranks[b] : (a == b ? 1 : 0) - chance;
  }
  const double of_pair = is_numeric ? variance * variance : chance * (1 - chance);
  return of_pair > 1e-12 ? excess / std::sqrt(of_pair * static_cast<double>(pairs.size())) : 0;
}

}  // namespace

std::string find_repeated_people(const Table& table, std::span<const Column> nodes,
                                 std::span<const std::string> used, bool has_images) {
  constexpr std::size_t kFewestIds = 10;
  constexpr double kLeastResemblance = 3;
  std::pair<std::size_t, std::string> best = {SIZE_MAX, ""};
  for (std::size_t i = 0; const std::string& name : table.header()) {
    const std::string first_cell = i < table.first_row().size() ? table.first_row()[i] : "";
    ++i;
    const auto is_this = [&](const std::string& other) {
      return fold_name(other) == fold_name(name);
    };
    if (!looks_like_id(name, first_cell) || std::ranges::any_of(used, is_this) ||
        std::ranges::any_of(nodes, is_this, &Column::name) ||
        std::ranges::count_if(table.header(), is_this) > 1)
      continue;
    const Column ids = table.read(name);
    const Pairs pairs = neighbours_in(ids);
    if (pairs.empty() || ids.spellings.size() < kFewestIds ||
        std::ranges::any_of(ids.spellings, is_missing))
      continue;
    if ((has_images && is_named_like_person_id(name)) ||
        std::ranges::any_of(nodes, [&](const Column& node) {
          return resemblance(node, pairs) > kLeastResemblance;
        }))
      best = std::min(best, {ids.spellings.size(), name});
  }
  return best.second;
}

}  // namespace causalgan
