#pragma once

#include "data/tables/labels.h"

namespace causalgan {

/// Builds labels like make_labels, but takes no kind, level, range or scale from the data, because
/// privacy forbids that. A node without a declaration counts as binary. Throws InputError, with the
/// declaration to add, if such a node's column is not binary, or if a declaration lacks its levels
/// or its range.
Labels make_declared_labels(std::vector<Column> columns, const CausalGraph& graph,
                            const std::string& source);

}  // namespace causalgan
