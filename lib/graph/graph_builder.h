#pragma once

#include <map>
#include <set>

#include "graph/causal_graph.h"

namespace causalgan {

using Attributes = std::map<std::string, std::string>;

/// Collects what a reader finds, and refuses by name what a causal graph cannot hold.
/// Its errors do not name the file.
class GraphBuilder {
 public:
  /// Understands `kind`, `levels`, `range`, and the ways of marking a node as latent.
  void add_node(const std::string& name, const Attributes& attributes = {});
  /// `arrow` is as the formats spell it: ->, -->, <-, <->, --, o-> and so on.
  void add_edge(const std::string& left, std::string_view arrow, const std::string& right);

  /// Throws InputError, with the remedy, for latent nodes and for edges that are not directed.
  void require_causal() const;
  CausalGraph finish(const std::string& source) const;

 private:
  std::map<std::string, Declaration> nodes_;
  std::vector<CausalGraph::Edge> edges_;
  std::size_t edges_seen_ = 0;
  std::set<std::string> latent_;
  std::vector<std::string> bidirected_;
  std::vector<std::string> undirected_;
};

/// Whether an attribute's or a cell's text means "no".
bool means_no(std::string_view text);

}  // namespace causalgan
