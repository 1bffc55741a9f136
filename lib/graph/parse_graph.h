#pragma once

#include "graph/causal_graph.h"

namespace causalgan {

/// Parses a graph in any format of readers.h, and detects the format from the content. `source`
/// names the text in messages.
CausalGraph parse_graph(std::string_view text, const std::string& source);

}  // namespace causalgan
