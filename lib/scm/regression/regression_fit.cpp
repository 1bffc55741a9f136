#include "causalgan/scm/regression/regression_fit.h"

#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/stack.h>

#include <chrono>

#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/regression/basis.h"
#include "causalgan/scm/regression/large_fit.h"
#include "causalgan/scm/regression/mean_calibration.h"
#include "causalgan/scm/regression/missing_values.h"
#include "causalgan/scm/regression/node_fit.h"
#include "causalgan/scm/regression/resampling.h"
#include "causalgan/scm/regression/unseen_cells.h"

namespace causalgan {
namespace {

/// How many replicates are always solved to the end, to see whether the others need to be.
constexpr int kTrials = 8;

/// Whether the steps after the first moved no coefficient by much of its own uncertainty.
bool is_first_step_enough(const std::vector<at::Tensor>& shortfalls, const Solution& solution) {
  constexpr double kMostDeviations = 0.35;
  const at::Tensor shares = at::stack(shortfalls).square().mean(0) / solution.covariance.diagonal();
  return shares.max().item<double>() < kMostDeviations * kMostDeviations;
}

/// Whether a node's rows repeat so much that all of them cost no more than `part` of another's.
bool takes_all_rows(const Labels& data, int node, std::int64_t part) {
  return most_distinct_rows(data.schema, node, data.rows()) <= static_cast<double>(part);
}

RegressionFitCost cost_with(const Labels& data, std::int64_t part) {
  RegressionFitCost cost{.rows = part};
  for (int n = 0; n < std::ssize(data.schema); ++n) {
    const Variable& node = data.schema[n];
    const std::int64_t count = takes_all_rows(data, n, part) ? data.rows() : part;
    const auto rows = static_cast<double>(count);
    // The values of a continuous node without parents are pooled.
    const double distinct =
        std::min(most_distinct_rows(data.schema, n, count), node.parents.empty() ? 1000 : rows);
    const double linear = count_linear_features(data.schema, n);
    const double predictors = count_rich_predictors(node);
    if (is_large_node(data.schema, n)) {
      const double pass = distinct * predictors * (linear * 1e-10 + 2e-8);
      cost.fit_seconds += 100 * pass;
      cost.replicate_seconds += 15 * pass;
      continue;
    }
    const double size = predictors * expected_features(data.schema, n, count);
    // A continuous node tries several mixtures, each of which costs more for a row.
    const double pass = distinct * (size * 5e-10 + (node.is_discrete() ? 1e-8 * predictors : 1e-7));
    const double hessian = (distinct + size) * size * size * 5e-11 + 5 * pass;
    cost.fit_seconds += (node.is_discrete() ? 20 : 60) * hessian + rows * 2e-7 * linear;
    cost.replicate_seconds += 2 * (pass + size * size * 3e-10 + 1e-5 * predictors) + rows * 5e-9;
  }
  return cost;
}

}  // namespace

Regression with_replicates(const Scm& scm, int node, const Labels& data, NodeFit fit,
                           const RegressionFitOptions& options) {
  const Resampling resampling(data.rows(), options.view_of(data.values), options.seed);
  const DesignMatrix design(scm, node, fit.regression, data.values);
  const Likelihood likelihood(design, fit.regression);
  const Solution& solution = fit.solution;
  const std::vector<double> even =
      design.merge(options.view_of(data.values).row_weights(data.rows()));
  const MeanCalibration calibration(design, fit);
  const at::Tensor centre = calibration.apply(solution.coefficients, even);
  std::vector<std::vector<float>>& fits = fit.regression.fits;
  fits.assign(1 + options.replicates, values_of(centre.to(at::kFloat)));
  const FirstStep first_step(likelihood, solution, std::ssize(even));
  // With many rows, further steps would cost much and change little.
  constexpr std::int64_t kMostWorkForExact = 500'000;
  // Related roots can be many, and their replicates only have to vary the population.
  const bool is_rough = data.schema[node].is_related_root();
  const bool may_be_exact = !is_rough && std::ssize(even) * likelihood.size() <= kMostWorkForExact;
  const int trials = may_be_exact ? std::min(options.replicates, kTrials) : 0;
  std::vector<at::Tensor> shortfalls(trials);
  const auto solve_range = [&](std::int64_t first, std::int64_t count, bool is_exact) {
    in_parallel(count, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = first + begin; i < first + end; ++i) {
        const std::vector<double> weights = design.merge(resampling.weights(i, fit.row_weight));
        const Random random = resampling.random(i, node);
        const at::Tensor replicate =
            is_exact ? solve_replicate(likelihood, weights, solution, solution.coefficients, random)
                     : first_step(weights, random);
        if (i < trials) shortfalls[i] = replicate - first_step(weights, random);
        fits[1 + i] = resampling.widened(is_rough ? replicate + (centre - solution.coefficients)
                                                  : calibration.apply(replicate, weights),
                                         centre, solution.degrees);
      }
    });
  };
  solve_range(0, trials, /*is_exact=*/true);
  const bool is_exact = trials == kTrials && !is_first_step_enough(shortfalls, solution);
  constexpr int kAtOnce = 64;
  for (int first = trials; first < options.replicates; first += kAtOnce) {
    options.check_for_stop();
    solve_range(first, std::min(kAtOnce, options.replicates - first), is_exact);
  }
  doubt_unseen_cells(scm, node, data, resampling, fit);
  return std::move(fit.regression);
}

Regressions fit_regressions(const Labels& data, const RegressionFitOptions& options) {
  const Scm scm = scm_of(data.schema, {});
  const ObservedRows part =
      select_rows(data.schema, options.view_of(data.values),
                  some_rows(data.rows(), estimate_regression_cost(data).rows));

  Regressions regressions(data.schema.size());
  ChosenTerms chosen(data.schema.size());
  const auto fit = [&](int n, bool may_stop) {
    const bool takes_all = takes_all_rows(data, n, part.labels.rows());
    const Labels& table = takes_all ? data : part.labels;
    RegressionFitOptions own = takes_all ? options : options.with(part);
    if (!may_stop) own.should_stop = {};
    regressions[n] =
        is_large_node(data.schema, n)
            ? fit_large_node(scm, n, table, own)
            : with_replicates(scm, n, table, fit_node(scm, n, own.view_of(table.values), chosen),
                              own);
  };
  // No other node needs a root's terms, so each thread takes a root of its own.
  std::vector<int> order = all_nodes(data.schema);
  const auto is_root = [&](int n) {
    return data.schema[n].parents.empty() || data.schema[n].is_related_root();
  };
  const std::int64_t roots = std::ranges::stable_partition(order, is_root).begin() - order.begin();
  auto last_told = std::chrono::steady_clock::now();
  for (std::int64_t done = 0; done < std::ssize(order);) {
    options.check_for_stop();
    if (const auto now = std::chrono::steady_clock::now();
        now - last_told > std::chrono::seconds(5)) {
      log_info("controller: fitted {} of {}", fmt::group_digits(done),
               count_of(std::ssize(order), "node"));
      last_told = now;
    }
    const std::int64_t count = std::clamp<std::int64_t>(roots - done, 1, at::get_num_threads());
    if (count == 1) {
      fit(order[done], /*may_stop=*/true);
    } else {
      in_parallel(count, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) fit(order[done + i], /*may_stop=*/false);
      });
    }
    done += count;
  }
  return regressions;
}

RegressionFitCost estimate_regression_cost(const Labels& data) {
  constexpr double kMostSeconds = 15;
  constexpr std::int64_t kFewestRows = 20'000;
  RegressionFitCost cost = cost_with(data, data.rows());
  if (has_missing_values(data)) {
    // Each round draws the missing values and computes the features again.
    const double round =
        3 * cost.replicate_seconds + static_cast<double>(data.values.size()) * 1e-6;
    cost.fit_seconds = 4 * cost.fit_seconds + kLeastRounds * round;
    cost.replicate_seconds = kRoundsForEachReplicate * round;
    return cost;
  }
  while (cost.rows > kFewestRows &&
         cost.fit_seconds + kDefaultReplicates * cost.replicate_seconds > kMostSeconds)
    cost = cost_with(data, std::max(cost.rows * 3 / 4, kFewestRows));
  return cost;
}

}  // namespace causalgan
