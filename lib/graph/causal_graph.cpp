#include "graph/causal_graph.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <set>

#include "core/error.h"
#include "core/text.h"

namespace causalgan {
namespace {

// With setS, an edge that is added twice is stored only once.
using Digraph = boost::adjacency_list<boost::setS, boost::vecS, boost::bidirectionalS, std::string>;
using Vertex = Digraph::vertex_descriptor;

/// Sorts the vertices by Kahn's algorithm, always taking the lowest vertex that is ready. Vertices
/// on a cycle, and their descendants, are left out.
std::vector<Vertex> parents_first(const Digraph& graph) {
  std::vector<std::size_t> waiting_for(boost::num_vertices(graph));
  std::set<Vertex> ready;
  for (Vertex v = 0; v < waiting_for.size(); ++v) {
    waiting_for[v] = boost::in_degree(v, graph);
    if (waiting_for[v] == 0) ready.insert(v);
  }
  std::vector<Vertex> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const Vertex child :
         boost::make_iterator_range(boost::adjacent_vertices(order.back(), graph))) {
      if (--waiting_for[child] == 0) ready.insert(child);
    }
  }
  return order;
}

/// Returns one cycle as "A -> B -> A". Every vertex that the sort left out has a parent that was
/// left out too, so a walk up through such parents must come back to a vertex that it has seen.
std::string spell_cycle(const Digraph& graph, const std::vector<int>& position) {
  const auto unplaced = [&](Vertex v) { return position[v] < 0; };
  std::vector<Vertex> walk;
  Vertex at = std::ranges::find(position, -1) - position.begin();
  while (std::ranges::find(walk, at) == walk.end()) {
    walk.push_back(at);
    const auto [first, last] = boost::inv_adjacent_vertices(at, graph);
    at = *std::find_if(first, last, unplaced);
  }
  std::vector<std::string> names = {graph[at]};
  for (; walk.back() != at; walk.pop_back()) names.push_back(graph[walk.back()]);
  return fmt::format("{} -> {}", fmt::join(names, " -> "), graph[at]);
}

}  // namespace

CausalGraph::CausalGraph(std::string source, std::map<std::string, Declaration> nodes,
                         const std::vector<Edge>& edges)
    : source_(std::move(source)) {
  for (const auto& [from, to] : edges) {
    nodes.try_emplace(from);
    nodes.try_emplace(to);
  }
  if (nodes.empty()) throw InputError("{}: the graph has no nodes", source_);

  Digraph graph;
  std::map<std::string, Vertex> vertex;
  for (const auto& [name, declared] : nodes) vertex[name] = boost::add_vertex(name, graph);
  for (const auto& [from, to] : edges) boost::add_edge(vertex[from], vertex[to], graph);

  std::vector<int> position(nodes.size(), -1);
  for (const Vertex v : parents_first(graph)) {
    position[v] = static_cast<int>(nodes_.size());
    Node& node = nodes_.emplace_back(graph[v], std::vector<int>(), nodes[graph[v]]);
    for (const Vertex parent : boost::make_iterator_range(boost::inv_adjacent_vertices(v, graph))) {
      node.parents.push_back(position[parent]);
    }
    std::ranges::sort(node.parents);
  }
  if (nodes_.size() < nodes.size()) {
    throw InputError("{}: the graph has a cycle: {}. Remove or reverse one of these edges.",
                     source_, spell_cycle(graph, position));
  }
}

std::vector<std::string> CausalGraph::names() const {
  std::vector<std::string> names;
  names.reserve(nodes_.size());
  for (const Node& node : nodes_) names.push_back(node.name);
  return names;
}

std::vector<CausalGraph::Edge> CausalGraph::edges() const {
  std::vector<Edge> edges;
  for (const Node& node : nodes_) {
    for (const int parent : node.parents) edges.emplace_back(nodes_[parent].name, node.name);
  }
  return edges;
}

std::size_t CausalGraph::index_of(const std::string& name) const {
  const auto found = std::ranges::find(nodes_, name, &Node::name);
  if (found != nodes_.end()) return found - nodes_.begin();
  throw InputError(R"({} has no node "{:.80}". {})", source_, name,
                   suggest_name(name, names(), "nodes"));
}

void CausalGraph::declare(const std::string& name, Declaration declaration) {
  nodes_[index_of(name)].declared = std::move(declaration);
}

CausalGraph CausalGraph::without_image_node(const std::string& name) const {
  if (nodes_[index_of(name)].parents.empty()) {
    throw InputError(R"({}: the image node "{}" has no parents. Add an edge from each label that )"
                     "shows in the image.",
                     source_, name);
  }
  std::vector<Edge> kept;
  std::set<std::string> shown;
  for (const auto& [from, to] : edges()) {
    if (from == name) {
      throw InputError("{}: the image is drawn last, so it can cause nothing. Remove {} -> {}.",
                       source_, from, to);
    }
    if (to == name) {
      shown.insert(from);
    } else {
      kept.emplace_back(from, to);
    }
  }
  std::map<std::string, Declaration> others;
  for (const Node& node : nodes_) others[node.name] = node.declared;
  others.erase(name);
  CausalGraph graph(source_, std::move(others), kept);
  for (Node& node : graph.nodes_) node.conditions_image = shown.contains(node.name);
  return graph;
}

}  // namespace causalgan
