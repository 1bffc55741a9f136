#pragma once

#include <string>

#include "graph/causal_graph.h"

namespace causalgan {

/// Reads Graphviz's DOT language. `source` names the text in messages.
CausalGraph parse_dot(const std::string& text, const std::string& source);

}  // namespace causalgan
