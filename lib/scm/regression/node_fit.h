#pragma once

#include "causalgan/scm/regression/solver.h"

namespace causalgan {

/// The most coefficients that a node's flexible features may bring it to.
inline constexpr int kMostCoefficients = 900;

/// A node's regression, without its `fits`, and the solution that they come from.
struct NodeFit {
  Regression regression;
  Solution solution;
  /// What each row counts. It is below 1 where the rows of a group resemble each other, so that
  /// they do not pass for more evidence than they are.
  double row_weight = 1;
  int calibrated_features = 0;  ///< How many features MeanCalibration moves; 0 leaves it out.
};

/// Chooses a node's features and the form of its head, and fits them to `values`, [rows, nodes].
/// `groups` has each row's group, or is empty. The result depends on no seed.
NodeFit fit_node(const Scm& scm, int node, std::span<const float> values,
                 std::span<const std::uint32_t> groups, bool reads_network);

/// How many of a node's predictors read all of its features.
int count_rich_predictors(const Variable& node);

}  // namespace causalgan
