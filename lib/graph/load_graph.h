#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/causal_graph.h"

namespace causalgan {

/// The names of the graphs that are built into the program.
std::vector<std::string> built_in_graphs();

bool is_built_in_graph(const std::string& name);

/// A built-in graph by its name, or else a file in any format.
CausalGraph load_graph(const std::string& name_or_path);

/// The same under `--node` and `--image-node`, which may be empty.
CausalGraph load_graph(const std::string& name_or_path, std::span<const std::string> node_flags,
                       const std::string& image_node);

}  // namespace causalgan
