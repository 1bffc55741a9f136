#pragma once

#include "causalgan/scm/regression/regression_fit.h"

namespace causalgan {

/// Rounds of the chain that every fit with missing values takes, and that each replicate needs.
inline constexpr int kLeastRounds = 100;
inline constexpr int kRoundsForEachReplicate = 2;

/// A missing value is NaN.
bool has_missing_values(const Labels& data);

/// The rows without a missing value.
Labels complete_rows(const Labels& data);

struct FitWithGaps {
  Regressions regressions;
  Labels completed;  ///< The data, with each missing value drawn from its posterior.
};

/// Fits the regressions to rows with missing values, which it assumes to be missing at random:
/// whether a value is missing may depend on the row's observed values, but not on the missing ones.
///
/// This is data augmentation (Tanner and Wong 1987). A chain alternates between drawing the missing
/// values given the rest of their row, and fitting on reweighted rows. Those fits are the
/// replicates, so they include the doubt about the missing values. The fit itself is solved on
/// several of the completed tables together.
FitWithGaps fit_with_missing_values(const Labels& data, const RegressionFitOptions& options);

}  // namespace causalgan
