#include "causalgan/scm/regression/large_fit.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/zeros_like.h>

#include "causalgan/causalgan.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/regression/resampling.h"

namespace causalgan {
namespace {

/// Each coefficient moves by a step of its own, which grows until its gradient changes sign (Rprop;
/// Riedmiller and Braun 1993). All have a wide normal prior around 0.
at::Tensor descend(const Likelihood& likelihood, std::span<const double> weights,
                   const at::Tensor& start, int iterations) {
  constexpr double kPriorVariance = 25;
  at::Tensor coefficients = start.clone();
  const at::Tensor steps = at::full_like(start, 0.05);
  at::Tensor before = at::zeros_like(start);
  for (; iterations > 0; --iterations) {
    const at::Tensor signs =
        (likelihood.evaluate(coefficients, weights).gradient + coefficients / kPriorVariance)
            .sign();
    const at::Tensor agreement = signs * before;
    steps.mul_(1 + 0.2 * agreement.clamp_min(0) + 0.5 * agreement.clamp_max(0)).clamp_max_(0.5);
    before = signs * agreement.ge(0);
    coefficients.sub_(steps * before);
  }
  return coefficients;
}

}  // namespace

bool is_large_node(const Schema& schema, int node) {
  constexpr std::int64_t kMostForNewton = 3000;
  constexpr std::int64_t kMostOfAll = 1'100'000;
  const std::int64_t size =
      std::int64_t{count_linear_features(schema, node)} * count_rich_predictors(schema[node]);
  if (size > kMostOfAll) {
    throw InputError(
        R"("{}" and its parents have so many levels that they need {} coefficients, and the limit is {}. Merge some levels with --map.)",
        schema[node].name, size, kMostOfAll);
  }
  return size > kMostForNewton;
}

Regression fit_large_node(const Scm& scm, int node, const Labels& data,
                          const RegressionFitOptions& options) {
  const RowsView table = options.view_of(data.values);
  NodeFit fit = linear_start(scm, node, table);
  const DesignMatrix design(scm, node, fit.regression, data.values);
  const Likelihood likelihood(design, fit.regression);
  const std::vector<double> even = design.merge(table.row_weights(data.rows()));
  at::Tensor centre = fit.solution.coefficients;
  for (int restart = 0; restart < 3; ++restart) {
    options.check_for_stop();
    centre = descend(likelihood, even, centre, 50);
  }
  fit.regression.fits = {values_of(centre.to(at::kFloat))};
  const Resampling resampling(data.rows(), table, options.seed);
  for (int i = 0; i < options.replicates; ++i) {
    options.check_for_stop();
    fit.regression.fits.push_back(resampling.widened(
        descend(likelihood, design.merge(resampling.weights(i, 1)), centre, 15), centre, 0));
  }
  return std::move(fit.regression);
}

}  // namespace causalgan
