#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "graph/declaration.h"

namespace causalgan {

/// A directed acyclic graph over named nodes.
///
/// Parents come before their children, and ties go alphabetically. The order, and with it every
/// random value of a run, therefore depends on the graph alone and not on how its file lists it.
class CausalGraph {
 public:
  struct Node {
    std::string name;
    std::vector<int> parents;  ///< indices into nodes(), in ascending order
    Declaration declared;
    bool conditions_image = true;
  };
  using Edge = std::pair<std::string, std::string>;

  /// `source` names the graph in messages. The ends of an edge need not be in `nodes`.
  /// Throws InputError if there is a cycle, or no node.
  CausalGraph(std::string source, std::map<std::string, Declaration> nodes,
              const std::vector<Edge>& edges);

  const std::string& source() const { return source_; }
  const std::vector<Node>& nodes() const { return nodes_; }

  std::vector<std::string> names() const;
  /// Returns the edges, ordered by child and then by parent.
  std::vector<Edge> edges() const;

  /// Replaces what the graph's file says about a node.
  void declare(const std::string& name, Declaration declaration);

  /// Returns the graph without the node `name`, which stands for the image. In the result, only
  /// that node's parents condition the image. Throws InputError if the node has children, or no
  /// parent.
  CausalGraph without_image_node(const std::string& name) const;

 private:
  std::size_t index_of(const std::string& name) const;

  std::string source_;
  std::vector<Node> nodes_;
};

}  // namespace causalgan
