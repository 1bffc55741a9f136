#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace causalgan {

/// Returns the upper quartile of the sizes of `series`, among the places where `raw` is not zero.
/// Leaving those out keeps the result meaningful for a column that is mostly one value.
double typical_size(std::span<const double> series, std::span<const double> raw);

/// Regresses a column's differences within pairs of rows on the differences of some features.
/// Pairs with a wild difference take no part in the fit, so that outliers cannot bend it.
class PairRegression {
 public:
  using Pair = std::pair<std::int64_t, std::int64_t>;

  struct Fit {
    std::vector<double> slopes;       ///< There is one for each feature.
    std::vector<double> differences;  ///< There is one for each pair.
    std::vector<double> residuals;    ///< This is what the features leave of each difference.
  };

  PairRegression() = default;
  /// `features` is [rows, width].
  PairRegression(std::vector<Pair> pairs, std::span<const double> features, std::size_t width);

  const std::vector<Pair>& pairs() const { return pairs_; }
  /// Fits `column`, which has a value for each row.
  Fit fit(std::span<const double> column) const;

 private:
  std::span<const double> features_of(std::size_t pair) const {
    return std::span(design_).subspan(pair * width_, width_);
  }
  void add_products(std::size_t pair, double sign, std::vector<double>& products) const;
  std::vector<double> solve(std::vector<double> products, std::vector<double> targets) const;

  std::vector<Pair> pairs_;
  std::size_t width_ = 0;
  std::vector<double> design_;    // The features' differences, as [pairs, width].
  std::vector<double> products_;  // The lower triangle of the design's Gram matrix.
};

}  // namespace causalgan
