#include "graph/load_graph.h"

#include <map>

#include "core/error.h"
#include "core/files.h"
#include "core/text.h"
#include "graph/dot.h"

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

CausalGraph load_graph(const std::string& name_or_path) {
  if (is_built_in_graph(name_or_path)) {
    return parse_dot(embedded_graphs().at(name_or_path), name_or_path);
  }
  if (!fs::exists(name_or_path)) {
    throw InputError(R"(the graph "{}" is neither a file nor built in. Built in are: {})",
                     name_or_path, list_some(built_in_graphs()));
  }
  return parse_dot(read_text_file(name_or_path), name_or_path);
}

}  // namespace causalgan
