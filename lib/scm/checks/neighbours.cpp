#include "causalgan/scm/checks/neighbours.h"
#include <boost/math/special_functions/beta.hpp>
#include <numbers>
#include <numeric>

namespace causalgan {
namespace {

constexpr std::size_t kPowers = 3;

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Lists the pairs of features whose products complete the powers of `causes` causes to a
/// polynomial in all of them. Its degree is 3, or less if the work or the rows do not allow that.
std::vector<std::pair<std::size_t, std::size_t>> interactions(std::size_t causes,
                                                              std::size_t rows) {
  const std::size_t most = std::min<std::size_t>(36, rows / 20);
  std::vector<std::pair<std::size_t, std::size_t>> terms;
  if (causes * (causes - 1) / 2 > most) return terms;
  for (std::size_t a = 0; a < causes; ++a) {
    for (std::size_t b = 0; b < a; ++b) terms.emplace_back(kPowers * a, kPowers * b);
  }
  const std::size_t quadratic = terms.size();
  for (std::size_t t = 0; t < quadratic; ++t) {
    const auto [a, b] = terms[t];
    terms.emplace_back(a + 1, b);
    terms.emplace_back(a, b + 1);
    for (std::size_t c = 0; c < b; c += kPowers) terms.emplace_back(kPowers * causes + t, c);
  }
  if (terms.size() > most) terms.resize(quadratic);
  return terms;
}

/// Limits the residuals to a few times their typical size, so that no pair outweighs the others.
std::vector<double> bounded_residuals(PairRegression::Fit fit) {
  const double limit = 4 * typical_size(fit.residuals, fit.differences);
  for (double& x : fit.residuals) x = std::clamp(x, -limit, limit);
  return std::move(fit.residuals);
}

}  // namespace

NeighbourTest::NeighbourTest(const Labels& data, const LabelComparison& cells, int node,
                             std::vector<int> continuous, Strata strata,
                             std::span<const std::uint32_t> groups)
    : data_(data),
      cells_(cells),
      continuous_(std::move(continuous)),
      strata_(std::move(strata)),
      groups_(groups) {
  read_causes();
  Pairs close;
  Pairs random;
  for (std::vector<std::int64_t>& rows : strata_) {
    std::ranges::sort(rows, {}, [](std::int64_t r) { return Random(r).bits(); });
    for (std::size_t i = 1; i < rows.size(); i += 2) random.emplace_back(rows[i - 1], rows[i]);
    if (!continuous_.empty()) pair_up(rows, close);
  }
  neighbours_ = PairRegression(continuous_.empty() ? random : close, features_, width_);
  strangers_ = PairRegression(std::move(random), features_, width_);
  own_ = differences(node);
}

std::vector<double> NeighbourTest::column_of(int node) const {
  std::vector<double> column(data_.rows());
  for (std::int64_t r = 0; r < data_.rows(); ++r) column[r] = data_.row(r)[node];
  return column;
}

// Choosing rows by their causes alone cannot create a dependence given those causes.
void NeighbourTest::read_causes() {
  constexpr double kWild = 12;
  const std::size_t powers = kPowers * continuous_.size();
  std::size_t usable = 0;
  for (const std::vector<std::int64_t>& rows : strata_) usable += rows.size() - 1;
  const auto terms = interactions(continuous_.size(), usable);
  width_ = powers + terms.size();
  features_.resize(data_.rows() * width_);
  for (std::size_t c = 0; c < continuous_.size(); ++c) {
    std::vector<double> column = column_of(continuous_[c]);
    const double median = median_of(column);
    for (double& x : column) x -= median;
    const double size = typical_size(column, column);
    if (size == 0) continue;
    for (std::size_t r = 0; r < column.size(); ++r) {
      double power = 1;
      for (std::size_t k = 0; k < kPowers; ++k) {
        power *= column[r] / size;
        features_[r * width_ + c * kPowers + k] = power;
      }
    }
    for (std::vector<std::int64_t>& rows : strata_)
      std::erase_if(rows, [&](std::int64_t r) { return std::abs(column[r]) > kWild * size; });
  }
  for (std::size_t first = 0; first < features_.size(); first += width_) {
    for (std::size_t k = first + powers; const auto& [a, b] : terms)
      features_[k++] = features_[first + a] * features_[first + b];
  }
  std::erase_if(strata_, [](const auto& rows) { return rows.size() < 2; });
}

// Halves the rows along the continuous cause with the widest spread, as a k-d tree does, until only
// pairs are left.
void NeighbourTest::pair_up(std::span<std::int64_t> rows, Pairs& pairs) const {
  if (rows.size() == 2) pairs.emplace_back(rows[0], rows[1]);
  if (rows.size() <= 2) return;
  std::size_t widest = 0;
  double most = 0;
  for (std::size_t k = 0; k < kPowers * continuous_.size(); k += kPowers) {
    const auto value = [&](std::int64_t r) { return features_[r * width_ + k]; };
    const auto [low, high] = std::ranges::minmax(rows, {}, value);
    if (value(high) - value(low) <= most) continue;
    most = value(high) - value(low);
    widest = k;
  }
  const std::size_t half = (rows.size() + 1) / 4 * 2;
  // Ties are broken by a hash of the row's number. Otherwise the table's order could pair rows by
  // some other column.
  std::ranges::nth_element(
      rows, rows.begin() + static_cast<std::ptrdiff_t>(half), {},
      [&](std::int64_t r) { return std::pair(features_[r * width_ + widest], Random(r).bits()); });
  pair_up(rows.first(half), pairs);
  pair_up(rows.subspan(half), pairs);
}

bool NeighbourTest::repeats_with_causes(std::span<const double> changes) const {
  std::size_t equal = 0;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const PairRegression::Pair& pair = neighbours_.pairs()[i];
    if (!std::ranges::all_of(continuous_, [&](int cause) {
          return data_.row(pair.first)[cause] == data_.row(pair.second)[cause];
        }))
      continue;
    if (changes[i] != 0) return false;
    ++equal;
  }
  return 10 * equal >= 9 * changes.size();
}

NeighbourTest::Series NeighbourTest::level_differences(int node) const {
  Series all;
  const std::size_t levels = cells_.cells(node);
  for (std::size_t cell = levels == 2 ? 1 : 0; cell < levels; ++cell) {
    std::vector<double> column(data_.rows());
    for (std::int64_t r = 0; r < data_.rows(); ++r)
      column[r] = cells_.cell_of(node, data_.row(r)[node]) == cell ? 1 : 0;
    // A cause determines the level if the level takes up one whole interval of that cause.
    const bool is_interval = std::ranges::any_of(continuous_, [&](int cause) {
      float low = INFINITY;
      float high = -INFINITY;
      for (std::int64_t r = 0; r < data_.rows(); ++r) {
        if (column[r] == 0) continue;
        low = std::min(low, data_.row(r)[cause]);
        high = std::max(high, data_.row(r)[cause]);
      }
      for (std::int64_t r = 0; r < data_.rows(); ++r) {
        const float x = data_.row(r)[cause];
        if (column[r] == 0 && x >= low && x <= high) return false;
      }
      return true;
    });
    if (is_interval) continue;
    PairRegression::Fit fit = neighbours_.fit(column);
    if (!repeats_with_causes(fit.differences) && dot(fit.residuals, fit.residuals) > 1e-6)
      all.push_back(std::move(fit.residuals));
  }
  return all;
}

NeighbourTest::Series NeighbourTest::differences(int node) const {
  constexpr double kRounding = 1e-3;
  constexpr double kSmooth = 0.05;
  if (data_.schema[node].is_discrete()) return level_differences(node);
  std::vector<double> column = column_of(node);
  const PairRegression::Fit trend = strangers_.fit(column);
  // The causes of two neighbours still differ a little. Regressing out a cubic in the causes
  // removes most of the difference that this explains.
  PairRegression::Fit local = neighbours_.fit(column);
  // The causes determine the node if the cubic leaves only rounding errors, or if what it leaves
  // is nearly the same in neighbours, as it is for any other smooth function.
  const double left = typical_size(trend.residuals, trend.differences);
  if (left <= kRounding * typical_size(trend.differences, trend.differences) ||
      typical_size(local.residuals, local.differences) <= kSmooth * left ||
      repeats_with_causes(local.differences))
    return {};

  // The second series is about the node's spread, which is its distance from the trend.
  for (const std::vector<std::int64_t>& rows : strata_) {
    std::vector<double> residuals;
    residuals.reserve(rows.size());
    for (const std::int64_t r : rows) {
      column[r] -= dot(trend.slopes, std::span(features_).subspan(r * width_, width_));
      residuals.push_back(column[r]);
    }
    const double median = median_of(std::move(residuals));
    for (const std::int64_t r : rows) column[r] = std::abs(column[r] - median);
  }
  PairRegression::Fit spread = neighbours_.fit(column);
  spread.differences = local.differences;
  return {bounded_residuals(std::move(local)), bounded_residuals(std::move(spread))};
}

double NeighbourTest::p_value_of(std::span<const double> products) const {
  const double sum = std::accumulate(products.begin(), products.end(), 0.0);
  const double squares = dot(products, products);
  if (groups_.empty()) return std::erfc(std::abs(sum) / std::sqrt(squares) / std::numbers::sqrt2);

  // Two products are dependent if their pairs share a group. Adding up each group's squared total
  // counts all such terms, and counts twice the own square of a pair that joins two groups.
  const double mean = sum / static_cast<double>(products.size());
  std::vector<double> totals(std::ranges::max(groups_) + std::size_t{1});
  std::vector<double> sizes(totals.size());
  double variance = 0;
  for (std::size_t i = 0; i < products.size(); ++i) {
    const std::uint32_t a = groups_[neighbours_.pairs()[i].first];
    const std::uint32_t b = groups_[neighbours_.pairs()[i].second];
    ++sizes[a];
    ++sizes[b];
    totals[a] += products[i] - mean;
    if (a == b) continue;
    totals[b] += products[i] - mean;
    variance -= std::pow(products[i] - mean, 2);
  }
  // Groups of unequal sizes count as fewer groups.
  const double count = std::pow(2.0 * static_cast<double>(products.size()), 2) / dot(sizes, sizes);
  if (count < 3) return 1;
  variance = std::max((variance + dot(totals, totals)) * count / (count - 2), squares);
  // This is the two-sided tail of Student's distribution.
  const double freedom = count - 1;
  return boost::math::ibeta(freedom / 2, 0.5, freedom / (freedom + sum * sum / variance));
}

Dependence NeighbourTest::against(int other) const {
  if (own_.empty()) return {};
  const Series others = differences(other);
  Dependence strongest;
  std::vector<double> products(neighbours_.pairs().size());
  for (const std::vector<double>& a : own_) {
    for (const std::vector<double>& b : others) {
      std::ranges::transform(a, b, products.begin(), std::multiplies());
      if (!(dot(products, products) > 0)) continue;
      const double p = p_value_of(products) * static_cast<double>(own_.size() * others.size());
      strongest = {
          std::min(strongest.p_value, p),
          std::max(strongest.size, std::abs(dot(a, b)) / std::sqrt(dot(a, a) * dot(b, b)))};
    }
  }
  return strongest;
}

}  // namespace causalgan
