#pragma once

#include "graph/causal_graph.h"

namespace causalgan {

/// A line for each node, with its parents and what is declared about it.
std::string graph_to_text(const CausalGraph& graph);

/// {"nodes": [names], "edges": [[from, to]]}
std::string graph_to_json(const CausalGraph& graph);

/// With the declarations, so that reading it gives the same graph.
std::string graph_to_dot(const CausalGraph& graph);

/// Causes above their effects. Throws InputError if the graph is too large to draw.
std::string graph_to_svg(const CausalGraph& graph);

}  // namespace causalgan
