#pragma once

#include "causalgan/scm/regression/observed_rows.h"
#include "causalgan/scm/regression/terms.h"

namespace causalgan {

/// The terms that predict a node of any kind: each of its frequent levels and point masses, and its
/// other values on the scale that suits them.
Terms choose_node_terms(FeatureList& linear, const Schema& schema, int node, const RowsView& table);

}  // namespace causalgan
