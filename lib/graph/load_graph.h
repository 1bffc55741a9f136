#pragma once

#include <span>
#include <string>
#include <vector>

#include "causalgan/graph/causal_graph.h"

namespace causalgan {

/// The names of the graphs that are built into the program.
std::vector<std::string> built_in_graphs();

bool is_built_in_graph(const std::string& name);

/// Returns the built-in graph of that name, or else reads the file at that path in any supported
/// format. `reads_labels` is that of `parse_graph`.
CausalGraph load_graph(const std::string& name_or_path, bool reads_labels = true);

/// Loads a graph, and applies the values of `--node` and `--image-node` to it. Either may be empty.
CausalGraph load_graph(const std::string& name_or_path, std::span<const std::string> node_flags,
                       const std::string& image_node, bool reads_labels = true);

}  // namespace causalgan
