#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "causalgan/graph/declaration.h"
#include "causalgan/graph/mixed_graph.h"

namespace causalgan {

/// A directed acyclic graph over named nodes, some of which may share hidden causes.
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
    std::vector<int> siblings = {};  ///< the nodes with which it shares a hidden cause, in order
    /// The rest of its MixedGraph::blanket: nodes that do not cause it, but tell of its hidden
    /// causes.
    std::vector<int> proxies = {};
  };
  using Edge = std::pair<std::string, std::string>;
  /// For each node that was not measured, the measured ones that it causes with none in between.
  using Latents = std::map<std::string, std::vector<std::string>>;

  /// `source` names the graph in messages. The ends of an edge need not be in `nodes`.
  /// Throws InputError if there is a cycle, or no node.
  CausalGraph(std::string source, std::map<std::string, Declaration> nodes,
              const std::vector<Edge>& edges, const std::vector<Edge>& bidirected = {});

  /// Returns the graph of the measured nodes. A path through the `latent` ones becomes an edge, and
  /// nodes that one of them causes become siblings (Verma and Pearl 1990).
  CausalGraph without_latent_nodes(const std::set<std::string>& latent) const;

  const std::string& source() const { return source_; }
  const std::vector<Node>& nodes() const { return nodes_; }

  std::vector<std::string> names() const;
  /// Returns the edges, ordered by child and then by parent.
  std::vector<Edge> edges() const;
  /// Returns each pair of siblings once, with the earlier node first.
  std::vector<Edge> bidirected_edges() const;
  const Latents& latents() const { return latents_; }
  MixedGraph mixed() const;

  /// Throws InputError, with the nearest name, if there is no such node.
  std::size_t index_of(const std::string& name) const;

  /// Replaces what the graph's file says about a node.
  void declare(const std::string& name, Declaration declaration);

  /// Returns the graph without the node `name`, which stands for the image. In the result, only
  /// that node's parents condition the image. Throws InputError if the node has children, a hidden
  /// cause in common with a label, or no parent.
  CausalGraph without_image_node(const std::string& name) const;

 private:
  std::string source_;
  Latents latents_;
  std::vector<Node> nodes_;
};

}  // namespace causalgan
