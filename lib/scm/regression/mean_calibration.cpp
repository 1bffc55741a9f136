#include "causalgan/scm/regression/mean_calibration.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/linalg_solve.h>
#include <ATen/ops/zeros.h>

#include <cmath>

namespace causalgan {

MeanCalibration::MeanCalibration(const DesignMatrix& design, const NodeFit& fit)
    : design_(design),
      likelihood_(design, fit.regression),
      mixture_(*design.node, fit.regression.form),
      predictors_(fit.regression.predictors),
      steps_(fit.regression.form.logarithmic ? 2 : 1) {
  if (fit.calibrated_features > 0) parents_ = design.features.narrow(0, 0, fit.calibrated_features);
}

bool MeanCalibration::suits(const at::Tensor& coefficients, std::span<const double> weights) const {
  // How many times larger the error of a location may be by means than by the likelihood.
  constexpr double kMostLoss = 2.5;
  if (design_.node->is_discrete() || mixture_.components() == 0) return false;
  const auto [errors, slopes] = residuals(likelihood_.predict(coefficients), weights);
  const Likelihood::Value before = likelihood_.evaluate(coefficients, weights);
  const at::Tensor scores = before.by_row[0];
  double variance = 0;
  double information = 0;
  for (std::int64_t r = 0; r < std::ssize(weights); ++r) {
    variance += std::pow(errors.data_ptr<double>()[r], 2) / weights[r];
    information += std::pow(scores.data_ptr<double>()[r], 2) / weights[r];
  }
  const double loss = std::sqrt(variance * information) / slopes.sum().item<double>();
  // Where that cannot be foreseen, the step is still taken if it costs the likelihood little.
  const double cost =
      likelihood_.evaluate(apply(coefficients, weights), weights).loss - before.loss;
  // A node that its parents determine up to its step has a loss near 0, and gains nothing.
  return loss > 0.5 && (loss < kMostLoss || cost < 3.0 * static_cast<double>(parents_.size(0)));
}

std::pair<at::Tensor, at::Tensor> MeanCalibration::residuals(
    const at::Tensor& predicted, std::span<const double> weights) const {
  const auto lines = predicted.accessor<double, 2>();
  const at::Tensor both = at::zeros({2, std::ssize(weights)}, at::kDouble);
  auto results = both.accessor<double, 2>();
  for (std::int64_t r = 0; r < std::ssize(weights); ++r) {
    const float value = design_.values[r];
    if (value < mixture_.low() || value > mixture_.high()) continue;  // It is an outlier.
    Mixture::Head head{};
    for (std::int64_t d = 0; d < std::ssize(predictors_); ++d) {
      for (const int output : predictors_[d].outputs) head[output] += lines[d][r];
    }
    const auto [mean, slope] = mixture_.mean(head.data());
    results[0][r] = weights[r] * (value - mean);
    results[1][r] = weights[r] * slope;
  }
  return {both[0], both[1]};
}

at::Tensor MeanCalibration::apply(const at::Tensor& coefficients,
                                  std::span<const double> weights) const {
  if (!parents_.defined()) return coefficients;
  const at::Tensor predicted = likelihood_.predict(coefficients);
  at::Tensor moved = coefficients.clone();
  for (int step = 0; step < steps_; ++step) {
    const auto [errors, slopes] = residuals(predicted, weights);
    const at::Tensor matrix = (parents_ * slopes).mm(parents_.t());
    // One row's worth of resistance keeps a level with few rows from moving without limit.
    matrix.diagonal().add_(slopes.sum() / std::ssize(design_.of_row) + 1e-12);
    const at::Tensor change = at::linalg_solve(matrix, parents_.mv(errors));
    if (!change.isfinite().all().item<bool>()) return coefficients;
    moved.narrow(0, 0, change.size(0)).add_(change);
    predicted[0].add_(parents_.t().mv(change));
  }
  return moved;
}

}  // namespace causalgan
