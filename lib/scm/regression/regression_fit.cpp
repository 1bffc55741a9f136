#include "causalgan/scm/regression/regression_fit.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/stack.h>

#include <chrono>

#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/regression/basis.h"
#include "causalgan/scm/regression/mean_calibration.h"
#include "causalgan/scm/regression/missing_values.h"
#include "causalgan/scm/regression/node_fit.h"
#include "causalgan/scm/regression/resampling.h"
#include "causalgan/scm/regression/unseen_cells.h"

namespace causalgan {
namespace {

bool can_trust_network(const Mlp& network, std::int64_t rows) {
  constexpr std::int64_t kRowsForEachWeight = 20;
  std::int64_t weights = 0;
  for (const Dense& layer : network) weights += layer.weight.size;
  return network.size() > 1 && network.front().inputs > 0 && rows >= kRowsForEachWeight * weights;
}

/// How many replicates are always solved to the end, to see whether the others need to be.
constexpr int kTrials = 8;

/// Whether the steps after the first moved no coefficient by much of its own uncertainty.
bool is_first_step_enough(const std::vector<at::Tensor>& shortfalls, const Solution& solution) {
  constexpr double kMostDeviations = 0.35;
  const at::Tensor shares = at::stack(shortfalls).square().mean(0) / solution.covariance.diagonal();
  return shares.max().item<double>() < kMostDeviations * kMostDeviations;
}

}  // namespace

bool regressions_read_networks(const ScmModel& model, std::int64_t units) {
  return std::ranges::any_of(model.mechanisms,
                             [&](const Mlp& network) { return can_trust_network(network, units); });
}

Regression with_replicates(const Scm& networks, int node, const Labels& data, NodeFit fit,
                           const RegressionFitOptions& options) {
  const Resampling resampling(data.rows(), options.groups, options.seed);
  const DesignMatrix design(networks, node, fit.regression, data.values);
  const Likelihood likelihood(design, fit.regression);
  const Solution& solution = fit.solution;
  const std::vector<double> even = design.merge(std::vector<double>(data.rows(), 1));
  const MeanCalibration calibration(design, fit);
  const at::Tensor centre = calibration.apply(solution.coefficients, even);
  std::vector<std::vector<float>>& fits = fit.regression.fits;
  fits.assign(1 + options.replicates, values_of(centre.to(at::kFloat)));
  const FirstStep first_step(likelihood, solution, std::ssize(even));
  std::vector<at::Tensor> shortfalls(std::min(options.replicates, kTrials));
  const auto solve_range = [&](std::int64_t first, std::int64_t count, bool is_exact) {
    in_parallel(count, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = first + begin; i < first + end; ++i) {
        const std::vector<double> weights = design.merge(resampling.weights(i, fit.row_weight));
        const Random random = resampling.random(i, node);
        const at::Tensor replicate =
            is_exact ? solve_replicate(likelihood, weights, solution, solution.coefficients, random)
                     : first_step(weights, random);
        if (i < kTrials) shortfalls[i] = replicate - first_step(weights, random);
        fits[1 + i] =
            resampling.widened(calibration.apply(replicate, weights), centre, solution.degrees);
      }
    });
  };
  solve_range(0, std::ssize(shortfalls), /*is_exact=*/true);
  if (options.replicates > kTrials)
    solve_range(kTrials, options.replicates - kTrials, !is_first_step_enough(shortfalls, solution));
  doubt_unseen_cells(networks, node, data, resampling, fit);
  return std::move(fit.regression);
}

Regressions fit_regressions(const Scm& networks, const Labels& data,
                            const RegressionFitOptions& options) {
  Regressions regressions;
  auto last_told = std::chrono::steady_clock::now();
  for (int n = 0; n < networks.model.nodes(); ++n) {
    if (const auto now = std::chrono::steady_clock::now();
        now - last_told > std::chrono::seconds(5)) {
      log_info("controller: refitted {} of {}", fmt::group_digits(n),
               count_of(networks.model.nodes(), "node"));
      last_told = now;
    }
    const std::int64_t units =
        options.groups.empty() ? data.rows() : std::ranges::max(options.groups) + 1;
    NodeFit fit = fit_node(networks, n, data.values, options.groups,
                           can_trust_network(networks.model.mechanisms[n], units));
    regressions.push_back(with_replicates(networks, n, data, std::move(fit), options));
  }
  return regressions;
}

RegressionFitCost estimate_regression_cost(const Labels& data) {
  constexpr double kLargestLinearPart = 3000;
  const auto rows = static_cast<double>(data.rows());
  RegressionFitCost cost;
  for (int n = 0; n < std::ssize(data.schema); ++n) {
    const Variable& node = data.schema[n];
    const auto choices = [&](const Variable& v) {
      return v.is_discrete() ? static_cast<double>(v.levels.size()) : rows;
    };
    double distinct = choices(node);
    double linear = 1;
    for (const int parent : node.parents) {
      distinct = std::min(distinct * choices(data.schema[parent]), rows);
      linear += data.schema[parent].features();
    }
    const double predictors = count_rich_predictors(node);
    if (linear * predictors > kLargestLinearPart) cost.too_large = node.name;
    const double flexible = predictors * bound_on_features(data.schema, n, data.rows());
    const double size =
        std::max(linear * predictors, std::min<double>({flexible, kMostCoefficients, 100 + rows}));
    // A continuous node tries several mixtures, each of which costs more for a row.
    const double pass = distinct * (size * 5e-10 + (node.is_discrete() ? 1e-8 * predictors : 1e-7));
    const double hessian = (distinct + size) * size * size * 5e-11 + 5 * pass;
    cost.fit_seconds += (node.is_discrete() ? 20 : 60) * hessian + rows * 2e-7 * linear;
    cost.replicate_seconds += 4 * (pass + size * size * 3e-10 + 1e-5 * predictors) + rows * 5e-9;
  }
  if (has_missing_values(data)) {
    // Each round draws the missing values and computes the features again.
    const double round = 3 * cost.replicate_seconds + rows * std::ssize(data.schema) * 1e-6;
    cost.fit_seconds = 4 * cost.fit_seconds + kLeastRounds * round;
    cost.replicate_seconds = kRoundsForEachReplicate * round;
  }
  return cost;
}

}  // namespace causalgan
