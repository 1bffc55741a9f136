#pragma once

#include "causalgan/data/tables/labels.h"
#include "causalgan/scm/mechanisms/regression.h"
#include "causalgan/scm/regression/node_fit.h"

// After an SCM's networks have trained, the *regression fit* replaces their last layers with
// regressions that are solved exactly. That removes the noise of training and its dependence on the
// seed, and makes it cheap to fit again on reweighted rows, which gives the answers' intervals.
namespace causalgan {

inline constexpr int kDefaultReplicates = 200;

struct RegressionFitOptions {
  int replicates = 0;
  std::uint64_t seed = 0;                      ///< It decides the replicates, and not the fit.
  std::span<const std::uint32_t> groups = {};  ///< Each row's group, or empty.
};

/// A regression for each node. `data` must have no missing value. A regression reads its network's
/// hidden units only if there are so many rows that the network cannot have learnt their noise.
Regressions fit_regressions(const Scm& networks, const Labels& data,
                            const RegressionFitOptions& options);

/// Whether any regression would read its network, with this many rows or groups.
bool regressions_read_networks(const ScmModel& model, std::int64_t units);

/// The last part of `fit_regressions` for one node: its regression, with the fit and the
/// replicates.
Regression with_replicates(const Scm& networks, int node, const Labels& data, NodeFit fit,
                           const RegressionFitOptions& options);

/// Roughly how long a regression fit takes on 2 cores, from sizes alone, so that all machines agree
/// on it.
struct RegressionFitCost {
  double fit_seconds = 0;
  double replicate_seconds = 0;  ///< For each replicate.
  /// A node whose parents' own effects already need too many coefficients, or empty.
  std::string too_large = {};
};
RegressionFitCost estimate_regression_cost(const Labels& data);

}  // namespace causalgan
