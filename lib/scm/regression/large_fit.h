#pragma once

#include "causalgan/scm/regression/regression_fit.h"

namespace causalgan {

/// Whether the parents' own effects need too many coefficients for Newton's method. Throws
/// InputError if they need too many for any fit.
bool is_large_node(const Schema& schema, int node);

/// Fits a regression on the parents alone, with its replicates, from gradients only.
Regression fit_large_node(const Scm& scm, int node, const Labels& data,
                          const RegressionFitOptions& options);

}  // namespace causalgan
