#pragma once

#include "causalgan/scm/regression/node_fit.h"

namespace causalgan {

/// Moves a mixture's location until its residuals sum to zero against each parent, as those of a
/// linear regression do.
///
/// The likelihood fits the whole distribution. If its shape is not quite right, as with a skewed
/// income, the fit can match the typical rows and miss the mean. After this step, a randomised
/// treatment's mean effect is right whatever the shape. It is left out where means are so much
/// noisier than the likelihood that matching them would spoil the distribution, as with tight
/// clusters or very heavy tails.
class MeanCalibration {
 public:
  /// `design` must outlive this.
  MeanCalibration(const DesignMatrix& design, const NodeFit& fit);

  /// Whether the step suits a node with this fit.
  bool suits(const at::Tensor& coefficients, std::span<const double> weights) const;

  /// Returns the coefficients after the step, for rows with these weights.
  at::Tensor apply(const at::Tensor& coefficients, std::span<const double> weights) const;

 private:
  /// Each distinct row's weighted residual, and its mean's weighted slope by the location.
  std::pair<at::Tensor, at::Tensor> residuals(const at::Tensor& predicted,
                                              std::span<const double> weights) const;

  const DesignMatrix& design_;
  Likelihood likelihood_;
  Mixture mixture_;
  std::vector<Predictor> predictors_;
  at::Tensor parents_;  // The linear features. It is undefined if the step is left out.
  int steps_;
};

}  // namespace causalgan
