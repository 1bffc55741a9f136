#pragma once

#include "causalgan/graph/causal_graph.h"

namespace causalgan {

/// Parses a graph in any format of readers.h, and detects the format from the content. `source`
/// names the text in messages. Without `reads_labels`, DOT is read by `read_dot_by_ids`.
CausalGraph parse_graph(std::string_view text, const std::string& source, bool reads_labels = true);

}  // namespace causalgan
