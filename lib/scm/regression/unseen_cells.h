#pragma once

#include "causalgan/data/tables/labels.h"
#include "causalgan/scm/regression/node_fit.h"
#include "causalgan/scm/regression/resampling.h"

namespace causalgan {

/// Makes a discrete node less sure of itself for each combination of its parents' levels that no
/// row has. The regression would extrapolate there as if such a combination had no effect of its
/// own. It now gets the average over the effects that it may have, judged by those of the other
/// combinations, and each replicate gets one such effect.
///
/// `fit.regression` must have its fits. Nothing changes unless all parents are discrete and their
/// combinations are few.
void doubt_unseen_cells(const Scm& networks, int node, const Labels& data,
                        const Resampling& resampling, NodeFit& fit);

}  // namespace causalgan
