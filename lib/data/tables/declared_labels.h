#pragma once

#include "data/tables/labels.h"

namespace causalgan {

/// As make_labels, but no kind, level, range or scale is taken from the data, as privacy demands.
/// A node without a declaration is binary. Throws InputError, with the declaration to add, if its
/// column is not, or if a declaration lacks its levels or its range.
Labels make_declared_labels(std::vector<Column> columns, const CausalGraph& graph,
                            const std::string& source);

}  // namespace causalgan
