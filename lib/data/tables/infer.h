#pragma once

#include <string>

#include "causalgan/data/tables/schema.h"
#include "causalgan/data/tables/table.h"
#include "causalgan/graph/causal_graph.h"

namespace causalgan {

/// A column of whole numbers with more different values than this is taken to be continuous.
inline constexpr std::size_t kMostIntegerLevels = 20;

/// A column of text with more different values than this is taken for an identifier and refused,
/// unless its node is declared categorical.
inline constexpr std::size_t kMostInferredLevels = 200;

/// Whether the column's values are all 0/1, all -1/1, all true/false or all yes/no.
bool is_spelled_binary(const Column& column);

/// Completes a node's declaration from its column, which must have no missing value.
/// `source` names the table in messages. With `merges_codes`, 01 and 1 are one level.
Variable infer_variable(const CausalGraph::Node& node, const Column& column,
                        const std::string& source, bool merges_codes = false);

}  // namespace causalgan
