#pragma once

#include "causalgan/data/tables/labels.h"
#include "causalgan/data/tables/thousands.h"

namespace causalgan {

/// Builds labels like make_labels, but takes no kind, level, range or scale from the data, because
/// privacy forbids that. A node without a declaration counts as binary. Throws InputError, with the
/// declaration to add, if such a node's column is not binary, or if a declaration lacks its levels
/// or its range. The values are read as by read_cells_alone, with clamping.
Labels make_declared_labels(std::vector<Column> columns, const CausalGraph& graph,
                            const std::string& source, DecimalMark mark = DecimalMark::unstated);

/// Reads each cell by a rule that no other row can change. With `clamps`, a number that its node
/// cannot have becomes the nearest that it can. Errors name a cell's line, and do not quote it.
Labels read_cells_alone(const std::vector<Column>& columns, const Schema& schema,
                        const std::string& source, DecimalMark mark, bool clamps);

}  // namespace causalgan
