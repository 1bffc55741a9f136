#include "graph/dot.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/graphviz.hpp>

#include "core/error.h"

namespace causalgan {
namespace {

struct DotNode {
  std::string name, kind, levels, range;
};
struct DotEdge {
  std::string direction;
};
using DotGraph =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, DotNode, DotEdge>;

DotGraph read_dot_graph(const std::string& text) {
  DotGraph graph;
  boost::dynamic_properties properties(boost::ignore_other_properties);
  properties.property("node_id", boost::get(&DotNode::name, graph));
  properties.property("kind", boost::get(&DotNode::kind, graph));
  properties.property("levels", boost::get(&DotNode::levels, graph));
  properties.property("range", boost::get(&DotNode::range, graph));
  properties.property("dir", boost::get(&DotEdge::direction, graph));
  try {
    boost::read_graphviz(text, graph, properties);
  } catch (const boost::undirected_graph_error&) {
    throw InputError(R"(a causal graph is directed: write "digraph", and edges as A -> B)");
  } catch (const std::exception& error) {
    // Boost quotes all the text after a character that it cannot read.
    throw InputError(
        "not valid DOT: {:.200}. A graph looks like: digraph {{ A -> B; \"a name\" -> B }}",
        error.what());
  }
  return graph;
}

}  // namespace

CausalGraph parse_dot(const std::string& text, const std::string& source) {
  std::map<std::string, Declaration> nodes;
  std::vector<CausalGraph::Edge> edges;
  try {
    const DotGraph graph = read_dot_graph(text);
    for (const auto vertex : boost::make_iterator_range(boost::vertices(graph))) {
      const DotNode& node = graph[vertex];
      nodes[node.name] = parse_declaration(node.name, node.kind, node.levels, node.range);
    }
    for (const auto edge : boost::make_iterator_range(boost::edges(graph))) {
      const auto& [from, to] = edges.emplace_back(graph[boost::source(edge, graph)].name,
                                                  graph[boost::target(edge, graph)].name);
      const std::string& direction = graph[edge].direction;
      if (!direction.empty() && direction != "forward") {
        throw InputError("the edge {} -> {} has dir={}. Write each edge as cause -> effect.", from,
                         to, direction);
      }
    }
  } catch (const InputError& error) {
    throw InputError("{}: {}", source, error.what());
  }
  return CausalGraph(source, std::move(nodes), edges);
}

}  // namespace causalgan
