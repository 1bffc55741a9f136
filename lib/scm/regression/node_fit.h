#pragma once

#include "causalgan/scm/regression/basis.h"
#include "causalgan/scm/regression/solver.h"

namespace causalgan {

/// A node's regression, without its `fits`, and the solution that they come from.
struct NodeFit {
  Regression regression;
  Solution solution;
  /// What each row counts. It is below 1 where the rows of a group resemble each other, so that
  /// they do not pass for more evidence than they are.
  double row_weight = 1;
  int calibrated_features = 0;  ///< How many features MeanCalibration moves; 0 leaves it out.
};

/// Chooses a node's features and the form of its head, and fits them to the table. The result
/// depends on no seed.
NodeFit fit_node(const Scm& scm, int node, const RowsView& table, ChosenTerms& chosen);

/// The design of a regression on the parents alone, with its starting values and its priors.
NodeFit linear_start(const Scm& scm, int node, const RowsView& table);

}  // namespace causalgan
