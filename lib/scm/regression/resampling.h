#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "causalgan/core/random.h"
#include "causalgan/scm/regression/observed_rows.h"

namespace causalgan {

/// The Bayesian bootstrap (Rubin 1981): a replicate gives each row, or each whole group, a standard
/// exponential weight. Unlike drawing rows, it never loses a rare level.
class Resampling {
 public:
  /// `table` has so many `rows`, and must outlive this.
  Resampling(std::int64_t rows, const RowsView& table, std::uint64_t seed);

  /// The weight of each row in one replicate, times `factor`. All nodes get the same.
  std::vector<double> weights(std::int64_t replicate, double factor) const;

  /// The stream for whatever else is random in a replicate of one node.
  Random random(std::int64_t replicate, int node) const;

  /// A replicate's coefficients for storing, moved further from `fit` by as much as the bootstrap
  /// understates the error of `degrees` parameters, or of few groups.
  std::vector<float> widened(const at::Tensor& replicate, const at::Tensor& fit,
                             double degrees) const;

 private:
  std::int64_t rows_;
  RowsView table_;
  std::uint64_t seed_;
  double units_;
};

}  // namespace causalgan
