#pragma once

#include <string>

#include "data/tables/schema.h"
#include "data/tables/table.h"
#include "graph/causal_graph.h"

namespace causalgan {

/// Whole numbers with more different values than this are continuous.
inline constexpr std::size_t kMostIntegerLevels = 20;

/// Text with more different values than this is an identifier, unless declared otherwise.
inline constexpr std::size_t kMostInferredLevels = 200;

/// Whether all of it is 0/1, -1/1, true/false or yes/no.
bool is_spelled_binary(const Column& column);

/// Completes a node's declaration from its column, which must have no missing value.
/// `source` names the table in messages.
Variable infer_variable(const CausalGraph::Node& node, const Column& column,
                        const std::string& source);

}  // namespace causalgan
