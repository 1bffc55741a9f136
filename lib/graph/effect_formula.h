#pragma once

#include <functional>

#include "causalgan/graph/identification.h"

namespace causalgan {

/// What the ID algorithm says about P(outcomes | do actions, given).
struct EffectVerdict {
  bool is_identifiable = false;
  /// As in "sum_{M} [P(M | X) * sum_{X'} [P(X') * P(Y | X', M)]]". It is empty if there is none.
  std::string formula = {};
  std::vector<std::string> free_nodes = {};  ///< those in the formula that may have any value
  std::string obstacle = {};  ///< sentences on what is in the way, and what would help
};

EffectVerdict identify_effect(const MixedGraph& graph, const NodeSet& outcomes,
                              const NodeSet& actions, const NodeSet& given);

/// Says in sentences which hidden causes make up a hedge, and what single measurement would
/// give a graph of which `is_identifiable` is true.
std::string explain_hedge(const MixedGraph& graph, const Hedge& hedge,
                          const std::function<bool(const MixedGraph&)>& is_identifiable);

}  // namespace causalgan
