#include "causalgan/graph/causal_graph.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"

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

void require_few_edges(const std::vector<CausalGraph::Edge>& edges, const std::string& source) {
  if (edges.size() <= kMostEdges) return;
  throw InputError("{}: its latent nodes stand for more than {}, which is the limit", source,
                   count_of(kMostEdges, "edge"));
}

}  // namespace

CausalGraph::CausalGraph(std::string source, std::map<std::string, Declaration> nodes,
                         const std::vector<Edge>& edges, const std::vector<Edge>& bidirected)
    : source_(std::move(source)) {
  for (const std::vector<Edge>* list : {&edges, &bidirected}) {
    for (const auto& [from, to] : *list) {
      nodes.try_emplace(from);
      nodes.try_emplace(to);
    }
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
  if (bidirected.empty()) return;

  std::set<std::pair<int, int>> pairs;
  for (const auto& [one, other] : bidirected) {
    if (one == other) throw InputError("{0}: {1} <-> {1} joins a node to itself", source_, one);
    pairs.emplace(position[vertex[one]], position[vertex[other]]);
    pairs.emplace(position[vertex[other]], position[vertex[one]]);
  }
  for (const auto& [one, other] : pairs) nodes_[one].siblings.push_back(other);
  const MixedGraph whole = mixed();
  const NodeSet all = whole.all();
  for (int n = 0; Node& node : nodes_)
    std::ranges::set_difference(whole.blanket(n++, all), node.parents,
                                std::back_inserter(node.proxies));
}

CausalGraph CausalGraph::without_latent_nodes(const std::set<std::string>& latent) const {
  // A measured node stands for itself, and a latent one for the measured nodes that it reaches.
  std::vector<std::set<std::string>> ends(nodes_.size());
  std::map<std::string, Declaration> measured;
  std::vector<Edge> directed;
  for (std::size_t n = nodes_.size(); n-- > 0;) {
    if (!latent.contains(nodes_[n].name)) {
      ends[n] = {nodes_[n].name};
      measured[nodes_[n].name] = nodes_[n].declared;
    }
    for (const int parent : nodes_[n].parents) {
      for (const std::string& end : ends[n]) {
        if (latent.contains(nodes_[parent].name)) {
          ends[parent].insert(end);
        } else {
          directed.emplace_back(nodes_[parent].name, end);
        }
      }
      require_few_edges(directed, source_);
    }
  }
  if (measured.empty())
    throw InputError("{}: every node is latent, so there is nothing to learn", source_);
  std::vector<Edge> bidirected;
  const auto confound = [&](const std::set<std::string>& some,
                            const std::set<std::string>& others) {
    for (const std::string& one : some) {
      for (const std::string& other : others) {
        if (one < other) bidirected.emplace_back(one, other);
      }
      require_few_edges(bidirected, source_);
    }
  };
  Latents latents;
  for (std::size_t n = 0; n < nodes_.size(); ++n) {
    confound(ends[n], ends[n]);
    for (const int sibling : nodes_[n].siblings) confound(ends[n], ends[sibling]);
    if (latent.contains(nodes_[n].name))
      latents[nodes_[n].name].assign(ends[n].begin(), ends[n].end());
  }
  CausalGraph graph(source_, std::move(measured), directed, bidirected);
  graph.latents_ = std::move(latents);
  return graph;
}

MixedGraph CausalGraph::mixed() const {
  MixedGraph graph{names(), {}, {}};
  for (const Node& node : nodes_) {
    graph.parents.push_back(node.parents);
    graph.siblings.push_back(node.siblings);
  }
  return graph;
}

std::vector<CausalGraph::Edge> CausalGraph::bidirected_edges() const {
  std::vector<Edge> edges;
  for (int n = 0; const Node& node : nodes_) {
    for (const int sibling : node.siblings) {
      if (sibling > n) edges.emplace_back(node.name, nodes_[sibling].name);
    }
    ++n;
  }
  return edges;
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
  if (latents_.contains(name))
    throw InputError(R"({}: node "{}" is latent, so nothing is known of its values)", source_,
                     name);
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
  if (const std::vector<int>& siblings = nodes_[index_of(name)].siblings; !siblings.empty()) {
    throw InputError(
        R"({}: the image and "{}" share a hidden cause. The generator learns how pictures go with )"
        "their labels, so it would show that cause's marks as an effect of the label. Measure the "
        "cause, and make it a node.",
        source_, nodes_[siblings.front()].name);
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
  CausalGraph graph(source_, std::move(others), kept, bidirected_edges());
  graph.latents_ = latents_;
  for (auto& [latent, effects] : graph.latents_) std::erase(effects, name);
  for (Node& node : graph.nodes_) node.conditions_image = shown.contains(node.name);
  return graph;
}

}  // namespace causalgan
