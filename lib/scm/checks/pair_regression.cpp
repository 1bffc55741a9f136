#include "causalgan/scm/checks/pair_regression.h"
#include <algorithm>
#include <cmath>
#include <numeric>

namespace causalgan {

double typical_size(std::span<const double> series, std::span<const double> raw) {
  std::vector<double> sizes;
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (raw[i] != 0) sizes.push_back(std::abs(series[i]));
  }
  if (sizes.empty()) return 0;
  const auto quartile = sizes.begin() + (std::ssize(sizes) - 1) * 3 / 4;
  std::ranges::nth_element(sizes, quartile);
  return *quartile;
}

PairRegression::PairRegression(std::vector<Pair> pairs, std::span<const double> features,
                               std::size_t width)
    : pairs_(std::move(pairs)), width_(width), products_(width * width) {
  design_.reserve(pairs_.size() * width);
  for (const auto& [a, b] : pairs_) {
    for (std::size_t k = 0; k < width; ++k)
      design_.push_back(features[a * width + k] - features[b * width + k]);
  }
  for (std::size_t pair = 0; pair < pairs_.size(); ++pair) add_products(pair, 1, products_);
}

void PairRegression::add_products(std::size_t pair, double sign,
                                  std::vector<double>& products) const {
  const std::span<const double> x = features_of(pair);
  for (std::size_t i = 0; i < width_; ++i) {
    for (std::size_t j = 0; j <= i; ++j) products[i * width_ + j] += sign * x[i] * x[j];
  }
}

// Solves the normal equations by elimination. A feature that earlier ones explain gets no slope.
std::vector<double> PairRegression::solve(std::vector<double> products,
                                          std::vector<double> targets) const {
  const auto at = [&](std::size_t i, std::size_t j) -> double& { return products[i * width_ + j]; };
  const auto is_new = [&](std::size_t k) { return at(k, k) > 1e-11 * products_[k * width_ + k]; };
  for (std::size_t k = 0; k < width_; ++k) {
    if (!is_new(k)) continue;
    for (std::size_t i = k + 1; i < width_; ++i) {
      const double part = at(i, k) / at(k, k);
      for (std::size_t j = k + 1; j <= i; ++j) at(i, j) -= part * at(j, k);
      targets[i] -= part * targets[k];
    }
  }
  std::vector<double> slopes(width_);
  for (std::size_t k = width_; k-- > 0;) {
    if (!is_new(k)) continue;
    for (std::size_t i = k + 1; i < width_; ++i) targets[k] -= at(i, k) * slopes[i];
    slopes[k] = targets[k] / at(k, k);
  }
  return slopes;
}

PairRegression::Fit PairRegression::fit(std::span<const double> column) const {
  constexpr double kWild = 6;
  Fit result;
  result.differences.reserve(pairs_.size());
  for (const auto& [a, b] : pairs_) result.differences.push_back(column[a] - column[b]);
  result.residuals = result.differences;
  // The first pass leaves out wild differences, and the second leaves out wild residuals.
  for (int pass = 0; pass < 2 && width_ > 0; ++pass) {
    const double limit = kWild * typical_size(result.residuals, result.differences);
    std::vector<double> products = products_;
    std::vector<double> targets(width_);
    for (std::size_t pair = 0; pair < pairs_.size(); ++pair) {
      if (std::abs(result.residuals[pair]) > limit) {
        add_products(pair, -1, products);
        continue;
      }
      for (std::size_t k = 0; k < width_; ++k)
        targets[k] += design_[pair * width_ + k] * result.differences[pair];
    }
    result.slopes = solve(std::move(products), std::move(targets));
    for (std::size_t pair = 0; pair < pairs_.size(); ++pair) {
      result.residuals[pair] =
          result.differences[pair] - std::inner_product(result.slopes.begin(), result.slopes.end(),
                                                        features_of(pair).begin(), 0.0);
    }
  }
  return result;
}

}  // namespace causalgan
