#include "causalgan/graph/mixed_graph.h"

#include <algorithm>
#include <set>

namespace causalgan {

NodeSet MixedGraph::set_of(std::span<const int> nodes) const {
  NodeSet set(names.size());
  for (const int n : nodes) set[n] = true;
  return set;
}

NodeSet MixedGraph::ancestors(NodeSet nodes, const NodeSet& within) const {
  for (int n = size(); n-- > 0;) {
    nodes[n] = nodes[n] && within[n];
    if (!nodes[n]) continue;
    for (const int parent : parents[n]) nodes[parent] = true;
  }
  return nodes;
}

NodeSet MixedGraph::descendants(NodeSet nodes) const {
  for (int n = 0; n < size(); ++n) {
    if (std::ranges::any_of(parents[n], [&](int parent) -> bool { return nodes[parent]; }))
      nodes[n] = true;
  }
  return nodes;
}

std::vector<int> MixedGraph::district(int node, const NodeSet& within, bool up_to_node) const {
  std::set<int> found = {node};
  for (std::vector<int> waiting = {node}; !waiting.empty();) {
    const int next = waiting.back();
    waiting.pop_back();
    for (const int sibling : siblings[next]) {
      if (within[sibling] && (!up_to_node || sibling < node) && found.insert(sibling).second)
        waiting.push_back(sibling);
    }
  }
  return {found.begin(), found.end()};
}

std::vector<int> MixedGraph::blanket(int node, const NodeSet& within) const {
  std::set<int> found;
  for (const int member : district(node, within, /*up_to_node=*/true)) {
    found.insert(member);
    found.insert(parents[member].begin(), parents[member].end());
  }
  found.erase(node);
  return {found.begin(), found.end()};
}

// Among the ancestors of all the nodes concerned, each district and its parents hang together. The
// nodes are separated if every chain of such groups between them passes a given node (Richardson
// 2003).
bool MixedGraph::separates(int node, const NodeSet& others, const NodeSet& given) const {
  NodeSet concerned = others;
  for (int n = 0; n < size(); ++n) concerned[n] = others[n] || given[n] || n == node;
  concerned = ancestors(concerned, all());
  std::vector<std::vector<int>> groups;
  NodeSet is_grouped(names.size());
  for (int n = 0; n < size(); ++n) {
    if (!concerned[n] || is_grouped[n]) continue;
    std::vector<int>& group = groups.emplace_back();
    for (const int member : district(n, concerned)) {
      is_grouped[member] = true;
      group.push_back(member);
      group.insert(group.end(), parents[member].begin(), parents[member].end());
    }
    std::erase_if(group, [&](int member) { return given[member]; });
  }
  NodeSet reached = set_of({&node, 1});
  const auto spreads = [&](const std::vector<int>& group) {
    if (std::ranges::none_of(group, [&](int n) -> bool { return reached[n]; })) return false;
    for (const int n : group) reached[n] = true;
    return true;
  };
  while (std::erase_if(groups, spreads) > 0) continue;
  for (int n = 0; n < size(); ++n) {
    if (reached[n] && others[n]) return false;
  }
  return true;
}

}  // namespace causalgan
