#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

namespace causalgan {

/// What some predictors imply for each simulated row. All are [predictors, rows], in doubles.
struct Moments {
  at::Tensor means;
  at::Tensor slopes;     ///< Of each mean by its own predictor.
  at::Tensor variances;  ///< Of the values around their means.
};

/// Finds coefficients under which the means, summed against the features, equal a noisy `target`.
/// Several predictors are the logits of one node's levels.
struct MomentSolver {
  /// The most probable coefficients, followed by so many draws from around them, as [1 + draws,
  /// predictors, features]. The draws have the errors of the noise and of the rows' own chance.
  at::Tensor solve(const at::Tensor& start, int draws, std::uint64_t seed) const;

  at::Tensor features;  ///< [features, simulated rows]
  at::Tensor target;    ///< [predictors, features]: the real rows' mean of value x feature.
  at::Tensor prior;     ///< [features, features]: the precision of each predictor's coefficients.
  double noise = 0;     ///< The deviation of the target's noise.
  double rows = 0;      ///< How many real rows it is the mean of.
  std::function<Moments(const at::Tensor& predictors)> moments_of;
};

}  // namespace causalgan
