#pragma once

#include <map>
#include <memory>
#include <optional>

#include "causalgan/graph/mixed_graph.h"

// The ID algorithm (Tian and Pearl 2002; Shpitser and Pearl 2006), which decides from the graph
// alone whether observations determine the effect of an action.
namespace causalgan {

/// A formula for one node's distribution after an action, in terms of what can be observed.
///
/// Without `factors`, it is the observed distribution of the node given those that it `reads`.
/// Otherwise it is the average of `inner` over the values of the summed factors' nodes, weighted by
/// the product of all factors. Those values are its own, and hide any others of the same nodes.
struct Estimand {
  struct Factor {
    std::shared_ptr<const Estimand> estimand;
    bool is_summed = false;
  };

  int node = 0;
  std::vector<int> reads = {};  ///< the earlier nodes whose values it needs, in order
  std::vector<Factor> factors = {};
  std::shared_ptr<const Estimand> inner = nullptr;

  /// Whether a factor is not summed, so that the weights need to be normalised.
  bool is_ratio() const;
};

/// The proof that an effect is not identifiable: the nodes `stuck` cannot be told apart from the
/// rest of `tangle`, which are their ancestors and share hidden causes with them.
struct Hedge {
  std::vector<int> stuck;
  std::vector<int> tangle;
};

struct Identification {
  /// One for each needed node. Drawing from them in order gives those nodes' joint distribution
  /// when their other parents are set by an action. Whatever else they read may have any value.
  std::map<int, std::shared_ptr<const Estimand>> estimands;
  /// If this is set, then some of the estimands ignore the hidden causes that are in the way.
  std::optional<Hedge> hedge = std::nullopt;
};

/// Identifies the mechanisms of the `needed` nodes from the distribution of the `observed` ones,
/// which must include those and their own ancestors.
Identification identify_mechanisms(const MixedGraph& graph, const NodeSet& needed,
                                   const NodeSet& observed);

/// Returns those of the `given` nodes that may as well be set as observed, for what becomes of the
/// `outcomes` after the `actions`. This is the step that extends ID to conditions.
std::vector<int> settable_conditions(const MixedGraph& graph, const NodeSet& outcomes,
                                     NodeSet actions, NodeSet given);

}  // namespace causalgan
