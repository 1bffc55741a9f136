#pragma once

#include <map>
#include <set>

#include "causalgan/graph/causal_graph.h"

namespace causalgan {

using Attributes = std::map<std::string, std::string>;

/// Collects the nodes and edges that a reader finds, and refuses those that a causal graph cannot
/// hold. Its errors name the offending nodes and edges, but not the file.
class GraphBuilder {
 public:
  /// Adds a node, or updates an existing one. It reads the attributes `kind`, `levels` and `range`,
  /// and those that mark a node as latent or selected.
  void add_node(const std::string& name, const Attributes& attributes = {});
  /// Adds an edge and its two nodes. `arrow` is spelled as in the file: ->, -->, <-, <->, --, o->
  /// and so on.
  void add_edge(const std::string& left, std::string_view arrow, const std::string& right);

  /// Throws InputError, with the remedy, for edges whose direction is open.
  void require_causal() const;
  /// Logs warnings about selection nodes, and about names that are easily confused.
  CausalGraph finish(const std::string& source) const;

 private:
  std::map<std::string, Declaration> nodes_;
  std::vector<CausalGraph::Edge> edges_;
  std::size_t edges_seen_ = 0;
  std::set<std::string> latent_;
  std::set<std::string> selected_;
  std::vector<CausalGraph::Edge> bidirected_;
  std::vector<std::string> undirected_;
};

/// Whether an attribute's or a cell's text means "no".
bool means_no(std::string_view text);

}  // namespace causalgan
