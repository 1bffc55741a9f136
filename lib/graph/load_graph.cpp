#include "causalgan/graph/load_graph.h"

#include <map>

#include "causalgan/causalgan.h"
#include "causalgan/core/files.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"
#include "causalgan/graph/parse_graph.h"

namespace causalgan {
namespace {

const std::map<std::string, std::string>& embedded_graphs() {
  static const std::map<std::string, std::string> graphs = {
#include "embedded_graphs.inc"  // written by CMake from graphs/*.dot
  };
  return graphs;
}

}  // namespace

std::vector<std::string> built_in_graphs() {
  std::vector<std::string> names;
  for (const auto& [name, text] : embedded_graphs()) names.push_back(name);
  return names;
}

bool is_built_in_graph(const std::string& name) {
  return embedded_graphs().contains(name);
}

CausalGraph load_graph(const std::string& name_or_path, bool reads_labels) {
  if (is_built_in_graph(name_or_path)) {
    return parse_graph(embedded_graphs().at(name_or_path), name_or_path);
  }
  if (!fs::exists(name_or_path)) {
    throw InputError(R"(the graph "{}" is neither a file nor built in. Built in are: {})",
                     name_or_path, list_some(built_in_graphs()));
  }
  if (fs::is_regular_file(name_or_path) && fs::file_size(name_or_path) > 2 * kMostGraphBytes) {
    throw InputError("{} is larger than {}, the limit for a graph", name_or_path,
                     format_bytes(kMostGraphBytes));
  }
  return parse_graph(read_text_file(name_or_path), name_or_path, reads_labels);
}

CausalGraph load_graph(const std::string& name_or_path, std::span<const std::string> node_flags,
                       const std::string& image_node, bool reads_labels) {
  CausalGraph graph = load_graph(name_or_path, reads_labels);
  for (const std::string& flag : node_flags) {
    auto [name, declaration] = parse_node_flag(flag);
    graph.declare(name, std::move(declaration));
  }
  return image_node.empty() ? graph : graph.without_image_node(image_node);
}

}  // namespace causalgan
