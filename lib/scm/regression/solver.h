#pragma once

#include "causalgan/scm/regression/likelihood.h"

namespace causalgan {

/// A normal prior around 0 that some coefficients share. Its variance is estimated from the data
/// within the limits, by maximising the marginal likelihood.
struct Prior {
  std::vector<std::int64_t> members;
  double variance;
  double least;
  double most;
  /// Whether the rows may well have no use for these coefficients, as with a curve.
  bool is_optional = false;
  /// Whether the rows have shown too little use for them. The variance is then not estimated, but
  /// kept just large enough for the intervals to carry some doubt.
  bool is_idle = false;
};

/// The coefficients that are most probable given the rows and the priors.
struct Solution {
  at::Tensor coefficients;
  std::vector<Prior> priors;
  at::Tensor covariance = {};  ///< The inverse of the Hessian there.
  double loss = 0;             ///< The negative log likelihood.
  double degrees = 0;          ///< The effective number of parameters.
  /// For each coefficient, its error as a share of what the weighted likelihood claims. This is
  /// below 1 for a feature that varies within groups, whose rows have been given a small weight.
  std::vector<double> design_effect_scales = {};

  /// Of two models of the same rows, the one with the lower score predicts better.
  double score() const { return loss + 1.5 * degrees; }
};

/// Runs Newton's method from `start`. With `tunes_priors`, it also estimates the priors' variances.
Solution solve(const Likelihood& likelihood, std::span<const double> weights, Solution start,
               bool tunes_priors = true);

/// Solves again for other weights, and for priors that are centred on a draw from themselves. The
/// first carries the rows' randomness, and the second the doubt about what the rows leave open.
/// It starts at `start`, and relies on the curvature at `near`.
at::Tensor solve_replicate(const Likelihood& likelihood, std::span<const double> weights,
                           const Solution& near, const at::Tensor& start, Random random);

/// The first Newton step of `solve_replicate`, from the solution itself. It is far cheaper, because
/// the rows' scores there are the same in every replicate, and with many rows it is all that is
/// needed.
class FirstStep {
 public:
  /// Both must outlive this. `rows` is the number of the likelihood's distinct rows.
  FirstStep(const Likelihood& likelihood, const Solution& solution, std::int64_t rows);

  at::Tensor operator()(std::span<const double> weights, Random random) const;

 private:
  const Likelihood& likelihood_;
  const Solution& solution_;
  at::Tensor precisions_;
  at::Tensor by_row_;
};

}  // namespace causalgan
