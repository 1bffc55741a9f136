#pragma once

#include "causalgan/data/tables/labels.h"
#include "causalgan/scm/mechanisms/regression.h"
#include "causalgan/scm/regression/node_fit.h"

// The *regression fit* solves each node's regression exactly. It depends on no seed, and is cheap
// to repeat on reweighted rows, which gives the answers' intervals.
namespace causalgan {

inline constexpr int kDefaultReplicates = 200;

/// Ends a fit that was asked to stop.
struct FitStopped : std::exception {};

struct RegressionFitOptions {
  int replicates = 0;
  std::uint64_t seed = 0;                      ///< It decides the replicates, and not the fit.
  std::span<const std::uint32_t> groups = {};  ///< Each row's group, or empty.
  std::span<const float> weights = {};         ///< Each row's sampling weight, or empty.
  std::function<bool()> should_stop = {};      ///< The fit asks it often.

  RowsView view_of(std::span<const float> values) const { return {values, groups, weights}; }
  /// The same options for other rows.
  RegressionFitOptions with(const ObservedRows& rows) const {
    return {replicates, seed, rows.groups, rows.weights, should_stop};
  }
  /// Throws FitStopped if the fit should stop.
  void check_for_stop() const {
    if (should_stop && should_stop()) throw FitStopped();
  }
};

/// A regression for each node. `data` must have no missing value. If the table is very large, a
/// node whose rows seldom repeat is fitted to a random part of it, and its replicates vary
/// accordingly.
Regressions fit_regressions(const Labels& data, const RegressionFitOptions& options);

/// The last part of `fit_regressions` for one node: its regression, with the fit and the
/// replicates.
Regression with_replicates(const Scm& scm, int node, const Labels& data, NodeFit fit,
                           const RegressionFitOptions& options);

/// Roughly how long a regression fit takes on 2 cores, from sizes alone, so that all machines agree
/// on it.
struct RegressionFitCost {
  double fit_seconds = 0;
  double replicate_seconds = 0;  ///< For each replicate.
  std::int64_t rows = 0;         ///< How many a node is fitted to if they seldom repeat.
};
/// Throws InputError if a node and its parents have too many levels.
RegressionFitCost estimate_regression_cost(const Labels& data);

}  // namespace causalgan
