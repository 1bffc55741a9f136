#include "causalgan/scm/checks/independence.h"
#include <boost/math/special_functions/gamma.hpp>
#include <map>
#include <numeric>
#include "causalgan/scm/checks/neighbours.h"

namespace causalgan {
namespace {

using Counts = std::vector<std::vector<double>>;

double total_of(const std::vector<double>& counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0);
}

Counts transposed(const Counts& table) {
  Counts turned(table.front().size(), std::vector<double>(table.size()));
  for (std::size_t i = 0; i < table.size(); ++i) {
    for (std::size_t j = 0; j < turned.size(); ++j) turned[j][i] = table[i][j];
  }
  return turned;
}

struct ChiSquared {
  double pearson = 0;
  double likelihood = 0;
  double freedom = 0;

  /// Adds a contingency table, after merging its rarest rows or columns until every cell has an
  /// expected count of at least 5. The merging looks only at the margins, so it cannot favour a
  /// dependence.
  void add(Counts table) {
    while (table.size() > 1 && table.front().size() > 1) {
      Counts turned = transposed(table);
      std::ranges::stable_sort(table, std::greater(), total_of);
      std::ranges::stable_sort(turned, std::greater(), total_of);
      if (total_of(turned.back()) < total_of(table.back())) std::swap(table, turned);
      double rows = 0;
      for (const std::vector<double>& row : table) rows += total_of(row);
      if (total_of(table.back()) * total_of(turned.back()) >= 5 * rows)
        return add_whole(table, rows);
      std::vector<double>& next = table[table.size() - 2];
      std::ranges::transform(next, table.back(), next.begin(), std::plus());
      table.pop_back();
    }
  }

  void add_whole(const Counts& table, double rows) {
    const Counts columns = transposed(table);
    for (const std::vector<double>& row : table) {
      for (std::size_t j = 0; j < row.size(); ++j) {
        const double expected = total_of(row) * total_of(columns[j]) / rows;
        pearson += std::pow(row[j] - expected, 2) / expected;
        if (row[j] > 0) likelihood += 2 * row[j] * std::log(row[j] / expected);
      }
    }
    freedom += static_cast<double>((table.size() - 1) * (columns.size() - 1));
  }
};

/// Chooses one row of each group, by a hash of the rows' numbers.
std::vector<std::int64_t> one_row_of_each(std::span<const std::uint32_t> groups) {
  const auto hash = [](std::int64_t r) { return Random(r).at(1).bits(); };
  std::vector<std::int64_t> rows(std::ranges::max(groups) + std::size_t{1}, -1);
  for (std::int64_t r = 0; r < std::ssize(groups); ++r) {
    std::int64_t& chosen = rows[groups[r]];
    if (chosen < 0 || hash(r) < hash(chosen)) chosen = r;
  }
  std::erase(rows, -1);
  return rows;
}

NeighbourTest::Strata stratify(const Labels& data, const std::vector<std::int64_t>& rows,
                               const std::vector<int>& causes) {
  std::map<std::vector<float>, std::vector<std::int64_t>> by_values;
  std::vector<float> values(causes.size());
  for (const std::int64_t r : rows) {
    std::ranges::transform(causes, values.begin(), [&](int cause) { return data.row(r)[cause]; });
    by_values[values].push_back(r);
  }
  NeighbourTest::Strata strata;
  strata.reserve(by_values.size());
  for (auto& [key, members] : by_values) strata.push_back(std::move(members));
  return strata;
}

}  // namespace

IndependenceTest::IndependenceTest(const Labels& data, const LabelComparison& cells, int node,
                                   std::vector<int> causes, std::span<const std::uint32_t> groups)
    : data_(data), cells_(cells), node_(node) {
  std::vector<int> continuous;
  std::erase_if(causes, [&](int cause) {
    if (!data.schema[cause].is_discrete()) continuous.push_back(cause);
    return !data.schema[cause].is_discrete();
  });
  std::vector<std::int64_t> all(data.rows());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<std::int64_t> independent = groups.empty() ? all : one_row_of_each(groups);
  strata_ = stratify(data, independent, causes);
  if (!continuous.empty()) {
    neighbours_ = std::make_shared<NeighbourTest>(data, cells, node, continuous, strata_,
                                                  std::span<const std::uint32_t>());
  }
  if (independent.size() < all.size()) {
    grouped_ = std::make_shared<NeighbourTest>(data, cells, node, continuous,
                                               stratify(data, all, causes), groups);
  }
}

Dependence IndependenceTest::against(int other) const {
  Dependence found = neighbours_ ? neighbours_->against(other) : by_tables(other);
  if (!grouped_) return found;
  if (const Dependence in_all = grouped_->against(other); in_all.p_value < found.p_value)
    found = in_all;
  return {std::min(2 * found.p_value, 1.0), found.size};
}

Dependence IndependenceTest::by_tables(int other) const {
  ChiSquared sum;
  double all_rows = 0;
  for (const std::vector<std::int64_t>& rows : strata_) {
    all_rows += static_cast<double>(rows.size());
    // Fewer than 20 rows cannot fill even 2 x 2 cells with an expected count of 5 each.
    if (rows.size() < 20) continue;
    Counts table(cells_.cells(node_), std::vector<double>(cells_.cells(other)));
    for (const std::int64_t r : rows)
      ++table[cells_.cell_of(node_, data_.row(r)[node_])]
             [cells_.cell_of(other, data_.row(r)[other])];
    sum.add(std::move(table));
  }
  if (sum.freedom == 0) return {};
  // In the far tail, Pearson's statistic and the likelihood ratio are each too large on some kinds
  // of table, so the test uses the smaller of the two.
  const double statistic = std::max(std::min(sum.pearson, sum.likelihood), 0.0);
  const double information = std::max(sum.likelihood - sum.freedom, 0.0) / 2 / all_rows;
  return {boost::math::gamma_q(sum.freedom / 2, statistic / 2),
          std::sqrt(-std::expm1(-2 * information))};
}

}  // namespace causalgan
