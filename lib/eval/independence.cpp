#include "eval/independence.h"
#include <boost/math/special_functions/gamma.hpp>
#include <map>
#include <numbers>
#include <numeric>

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

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Subtracts from `series` its projection onto `unit`, which must have a length of 1.
void remove_part(std::vector<double>& series, const std::vector<double>& unit) {
  const double part = dot(series, unit);
  for (std::size_t i = 0; i < series.size(); ++i) series[i] -= part * unit[i];
}

}  // namespace

IndependenceTest::IndependenceTest(const Labels& data, const LabelComparison& cells, int node,
                                   std::vector<int> causes)
    : data_(data), cells_(cells), node_(node) {
  std::erase_if(causes, [&](int cause) {
    if (!data.schema[cause].is_discrete()) continuous_.push_back(cause);
    return !data.schema[cause].is_discrete();
  });
  std::map<std::vector<float>, std::vector<std::int64_t>> by_values;
  std::vector<float> values(causes.size());
  for (std::int64_t r = 0; r < data.rows(); ++r) {
    std::ranges::transform(causes, values.begin(), [&](int cause) { return data.row(r)[cause]; });
    by_values[values].push_back(r);
  }
  for (auto& [key, rows] : by_values) {
    if (!continuous_.empty()) pair_up(rows);
    strata_.push_back(std::move(rows));
  }
  if (!continuous_.empty()) own_ = differences(node);
}

Dependence IndependenceTest::against(int other) const {
  return continuous_.empty() ? by_tables(other) : by_neighbours(other);
}

Dependence IndependenceTest::by_tables(int other) const {
  ChiSquared sum;
  for (const std::vector<std::int64_t>& rows : strata_) {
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
  const double information =
      std::max(sum.likelihood - sum.freedom, 0.0) / 2 / static_cast<double>(data_.rows());
  return {boost::math::gamma_q(sum.freedom / 2, statistic / 2),
          std::sqrt(-std::expm1(-2 * information))};
}

// Halves the rows along the continuous cause with the widest spread, as a k-d tree does, until only
// pairs are left.
void IndependenceTest::pair_up(std::span<std::int64_t> rows) {
  if (rows.size() == 2) neighbours_.emplace_back(rows[0], rows[1]);
  if (rows.size() <= 2) return;
  const auto value_of = [&](int cause) {
    return [this, cause](std::int64_t r) { return data_.row(r)[cause]; };
  };
  const int widest = std::ranges::max(continuous_, {}, [&](int cause) {
    const auto [low, high] = std::ranges::minmax(rows, {}, value_of(cause));
    return data_.row(high)[cause] - data_.row(low)[cause];
  });
  const std::size_t half = (rows.size() + 1) / 4 * 2;
  // Ties are broken by a hash of the row's number. Otherwise the table's order could pair rows by
  // some other column.
  std::ranges::nth_element(
      rows, rows.begin() + static_cast<std::ptrdiff_t>(half), {},
      [&](std::int64_t r) { return std::pair(data_.row(r)[widest], Random(r).bits()); });
  pair_up(rows.first(half));
  pair_up(rows.subspan(half));
}

IndependenceTest::Series IndependenceTest::differences(int node) const {
  const auto within_pairs = [&](const auto& function) {
    std::vector<double> series;
    series.reserve(neighbours_.size());
    for (const auto& [a, b] : neighbours_)
      series.push_back(function(data_.row(a)) - function(data_.row(b)));
    return series;
  };
  Series all;
  if (data_.schema[node].is_discrete()) {
    for (std::size_t cell = cells_.cells(node) == 2 ? 1 : 0; cell < cells_.cells(node); ++cell) {
      all.push_back(within_pairs(
          [&](auto row) { return cells_.cell_of(node, row[node]) == cell ? 1.0 : 0.0; }));
    }
  } else {
    all = {within_pairs([&](auto row) { return row[node]; }),
           within_pairs([&](auto row) { return std::abs(row[node]); })};
  }
  // The causes of two neighbours still differ a little. Regressing out a cubic in each cause
  // removes most of the difference that this explains.
  Series basis;
  for (const int cause : continuous_) {
    for (const int power : {1, 2, 3}) {
      std::vector<double> unit =
          within_pairs([&](auto row) { return std::pow(row[cause], power); });
      const double before = dot(unit, unit);
      for (const std::vector<double>& earlier : basis) remove_part(unit, earlier);
      const double length = std::sqrt(dot(unit, unit));
      if (length * length <= 1e-12 * before) continue;
      for (double& x : unit) x /= length;
      for (std::vector<double>& series : all) remove_part(series, unit);
      basis.push_back(std::move(unit));
    }
  }
  return all;
}

// Under independence, the product of two nodes' differences is as often negative as positive.
Dependence IndependenceTest::by_neighbours(int other) const {
  const Series others = differences(other);
  Dependence strongest;
  for (const std::vector<double>& a : own_) {
    for (const std::vector<double>& b : others) {
      double squares = 0;
      for (std::size_t i = 0; i < a.size(); ++i) squares += std::pow(a[i] * b[i], 2);
      // Skip a series that holds only rounding errors, as it does when the causes determine the
      // node.
      if (!(squares > 0) || std::min(dot(a, a), dot(b, b)) < 1e-9 * static_cast<double>(a.size()))
        continue;
      const double sum = std::abs(dot(a, b));
      const double p = std::erfc(sum / std::sqrt(squares) / std::numbers::sqrt2) *
                       static_cast<double>(own_.size() * others.size());
      strongest = {std::min(strongest.p_value, p),
                   std::max(strongest.size, sum / std::sqrt(dot(a, a) * dot(b, b)))};
    }
  }
  return strongest;
}

}  // namespace causalgan
