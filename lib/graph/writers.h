#pragma once

#include "causalgan/graph/causal_graph.h"

namespace causalgan {

/// Formats the graph with a line for each node, which shows its parents and its declaration.
std::string graph_to_text(const CausalGraph& graph);

/// Formats the graph as {"nodes": [names], "edges": [[from, to]]}.
std::string graph_to_json(const CausalGraph& graph);

/// Formats the graph as DOT with the nodes' declarations, so that reading it back gives the same
/// graph.
std::string graph_to_dot(const CausalGraph& graph);

/// Draws the graph with causes above their effects. Throws InputError if it is too large to draw.
std::string graph_to_svg(const CausalGraph& graph);

/// The bidirected edges that no latent node stands for.
std::vector<CausalGraph::Edge> unnamed_confounders(const CausalGraph& graph);

}  // namespace causalgan
