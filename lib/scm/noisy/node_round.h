#pragma once

#include <ATen/core/Tensor.h>

#include "causalgan/scm/noisy/fixed_basis.h"
#include "causalgan/scm/noisy/noise_shape.h"

namespace causalgan {

/// The parts of a round's statistic, as shares of a row's squared norm. A part may have none.
struct RoundShares {
  double shape = 0;   ///< A histogram of a continuous node's residuals.
  double spread = 0;  ///< Their sizes, times the parents.
  double means = 0;   ///< The residuals times the features, which is the gradient of the fit.
};

/// How exact a round's sums are.
struct RoundEvidence {
  double rows = 0;
  double noise = 0;  ///< The deviation of the noise in a mean over the rows.
};

/// The regression that a node starts from, which knows only its range or its levels.
Regression blank_regression(const Variable& node);

/// What one round measures of one node, and how that improves the node's regression. All that it
/// needs to know of the parents' distribution comes from simulated rows. Rows are [rows, nodes].
class NodeRound {
 public:
  /// `simulated` is drawn from `before`, the SCM as it stands. `expected` sizes the statistic.
  NodeRound(const Scm& before, int node, std::span<const float> simulated, RoundShares shares,
            bool has_curves, RoundEvidence expected);

  std::int64_t size() const;
  /// An upper bound of `size()`.
  static std::int64_t most_size(const Schema& schema, int node);

  /// Adds each row's statistic to `sums`. Its squared norm is at most the sum of the shares.
  void add_rows(const Scm& before, std::span<const float> values, const at::Tensor& sums) const;

  /// The regression that `means` of the statistic imply. `simulated` has the parents as the
  /// improved SCM draws them.
  Regression improved(const Scm& before, std::span<const float> simulated, const at::Tensor& means,
                      RoundEvidence evidence, int replicates, std::uint64_t seed) const;

 private:
  /// What the SCM before the round expects of some rows. Tensors are [lines, rows], in doubles.
  struct Rows {
    at::Tensor features;
    at::Tensor predictors;      ///< The logits. A location and a log spread follow those of masses.
    at::Tensor expected = {};   ///< The chance of each level or mass, and then any mean.
    at::Tensor residuals = {};  ///< The row's own values less those.
    at::Tensor noise = {};      ///< A continuous value less its location. It is NaN at a mass.
  };

  Rows rows_of(const Scm& before, std::span<const float> values) const;
  /// Each row's part of the statistic before clipping is the outer product of these two.
  std::pair<at::Tensor, at::Tensor> factors_of_means(const Rows& rows) const;
  std::pair<at::Tensor, at::Tensor> factors_of_spread(const Rows& rows) const;
  void choose_whitening(const Rows& rows, double evidence);
  at::Tensor prior(double unit) const;
  static at::Tensor projected(const at::Tensor& predictors, const at::Tensor& features);

  int index_;
  Variable node_;
  RoundShares shares_;
  FixedBasis basis_;
  at::Tensor whitening_;   // It is lower triangular, so the linear features come out by themselves.
  at::Tensor units_;       // Each residual is divided by its own.
  double usual_size_ = 1;  // The mean absolute residual.
  double means_clip_ = 1;
  double spread_clip_ = 1;
  std::optional<ResidualBins> bins_;
};

}  // namespace causalgan
