#pragma once

#include <span>
#include <string>
#include <vector>

namespace causalgan {

/// Says for each node whether it is in the set.
using NodeSet = std::vector<bool>;

/// The measured nodes of a causal graph, by number, with parents before their children. Two nodes
/// are *siblings* if they share a hidden cause. A *district* is a set of nodes that are connected
/// through siblings.
struct MixedGraph {
  std::vector<std::string> names;
  std::vector<std::vector<int>> parents;
  std::vector<std::vector<int>> siblings;

  int size() const { return static_cast<int>(names.size()); }
  NodeSet all() const { return NodeSet(names.size(), true); }
  NodeSet set_of(std::span<const int> nodes) const;

  /// Those of `nodes` that are `within`, and their ancestors by paths that stay within.
  NodeSet ancestors(NodeSet nodes, const NodeSet& within) const;
  /// `nodes` and their descendants.
  NodeSet descendants(NodeSet nodes) const;
  /// The node's district among the nodes `within`, in order. With `up_to_node`, later nodes do not
  /// count.
  std::vector<int> district(int node, const NodeSet& within, bool up_to_node = false) const;

  /// The earlier nodes that make a node independent of all other earlier ones (Tian and Pearl
  /// 2002): its district up to itself, and that district's parents. Without hidden causes, these
  /// are its parents. `within` must hold the ancestors of its members.
  std::vector<int> blanket(int node, const NodeSet& within) const;

  /// Whether `given` m-separates `node` from all of `others`, which makes them independent.
  bool separates(int node, const NodeSet& others, const NodeSet& given) const;
};

}  // namespace causalgan
