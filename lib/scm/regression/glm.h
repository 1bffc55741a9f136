#pragma once

#include <ATen/core/Tensor.h>

namespace causalgan {

/// What a plain regression predicts. Both tensors have a double for each row.
struct Response {
  at::Tensor values;
  at::Tensor weights;  ///< A row whose weight is 0 does not count.
  bool is_binary = false;
};

/// Least squares, or for a binary response, logistic regression. A faint ridge keeps it finite when
/// features repeat each other or separate the classes. All results are doubles.
struct Glm {
  /// `features` is [features, rows], in floats.
  Glm(const at::Tensor& features, const Response& response);

  /// The response's mean in each row of `features`.
  at::Tensor predict(const at::Tensor& features) const;
  /// The derivative of such means by the linear predictor.
  at::Tensor slopes(const at::Tensor& means) const;

  bool is_binary;
  double ridge;
  at::Tensor coefficients;
  at::Tensor inverse;  ///< Of the Hessian. Times `dispersion`, it is the coefficients' covariance.
  at::Tensor residuals;   ///< Each row's value minus its mean.
  at::Tensor curvatures;  ///< Each row's weight times its slope.
  double dispersion = 1;  ///< The variance of the residuals, or 1 for a binary response.
};

// These take `features` as above, and add up in doubles without converting it whole.

/// The sum of the features, times their `coefficients`, in each row.
at::Tensor combine_features(const at::Tensor& features, const at::Tensor& coefficients);
/// Each feature's sum over the rows, times their `weights`.
at::Tensor weighted_sums(const at::Tensor& features, const at::Tensor& weights);
/// The same for the product of each pair of features.
at::Tensor weighted_gram(const at::Tensor& features, const at::Tensor& weights);

/// Calls use(features in doubles, first row) for a few thousand rows at a time.
void for_each_chunk(const at::Tensor& features,
                    c10::function_ref<void(const at::Tensor&, std::int64_t)> use);

}  // namespace causalgan
