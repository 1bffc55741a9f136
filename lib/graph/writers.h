#pragma once

#include <limits>

#include "causalgan/graph/causal_graph.h"

namespace causalgan {

/// Formats the graph with a line for each node, which shows its parents and its declaration.
std::string graph_to_text(const CausalGraph& graph);

/// Formats the graph as {"nodes": [names], "edges": [[from, to]]}.
std::string graph_to_json(const CausalGraph& graph);

/// Formats the graph as DOT with the nodes' declarations, so that reading it back gives the same
/// graph.
std::string graph_to_dot(const CausalGraph& graph);

/// The size of the boxes in a drawing, in pixels.
struct BoxStyle {
  double width = 0;  ///< 0 fits each box to its name.
  double height = 28;
  double layer_gap = 56;
  std::size_t most_in_layer = std::numeric_limits<std::size_t>::max();
};

/// The places of a graph's nodes and edges, with causes above their effects. A hidden cause is a
/// node of its own. x is measured from the drawing's middle.
struct GraphLayout {
  struct Box {
    std::string name;
    double left;
    double top;
    double width;
  };
  struct Arrow {
    std::size_t from;  ///< a place in `boxes`
    std::size_t to;
    std::string path;  ///< as SVG spells it
  };

  double width = 0;
  double height = 0;
  std::vector<Box> boxes = {};
  std::vector<Arrow> arrows = {};
};

/// Throws InputError if the graph is too large to draw.
GraphLayout lay_out_graph(const CausalGraph& graph, const BoxStyle& style);

/// Draws the graph with causes above their effects. Throws InputError if it is too large to draw.
std::string graph_to_svg(const CausalGraph& graph);

/// The bidirected edges that no latent node stands for.
std::vector<CausalGraph::Edge> unnamed_confounders(const CausalGraph& graph);

}  // namespace causalgan
