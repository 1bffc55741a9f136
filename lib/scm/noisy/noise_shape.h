#pragma once

#include <optional>
#include <span>

#include "causalgan/scm/regression/normal_mixture.h"

namespace causalgan {

/// A histogram of a continuous node's residuals, whose bins widen towards its ends.
class ResidualBins {
 public:
  static constexpr int kMostBins = 48;

  /// The residuals lie from `low` to `high`, and are thought to have a deviation of `scale`.
  ResidualBins(double low, double high, double scale, int count);

  int count() const { return count_; }
  int bin_of(double residual) const;

  /// Normal components for the `shares` of the rows in each bin, which have `noise`. It returns
  /// nothing if no bin stands out from that.
  std::optional<NormalMixture> fit(std::span<const double> shares, double noise, double rows) const;

 private:
  double scale_;
  int count_;
  double first_;  // The bins are even in asinh(residual / scale).
  double width_;
};

}  // namespace causalgan
