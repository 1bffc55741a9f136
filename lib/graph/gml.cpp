#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/graph/readers.h"
#include "causalgan/graph/scanner.h"

namespace causalgan {
namespace {

/// Reads "key value" pairs up to the closing bracket. `on_list(key)` must read a nested list.
template <typename OnList>
Attributes read_gml_list(Scanner& scanner, const OnList& on_list) {
  Attributes attributes;
  scanner.expect("[");
  while (!scanner.accept("]")) {
    const std::string key = scanner.word("[]\"", R"(a key or "]")");
    if (scanner.peek() == '[') {
      on_list(key);
    } else {
      attributes[key] = decode_entities(scanner.word("[]", "a value"));
    }
  }
  return attributes;
}

}  // namespace

void read_gml(std::string_view text, GraphBuilder& graph) {
  Scanner scanner(text);
  while (scanner.word("[", R"("graph [")") != "graph") scanner.word("[", "a value");

  std::vector<Attributes> nodes;
  std::vector<Attributes> edges;
  const auto skip = [&](const std::string& /*key*/) { scanner.skip_block('[', ']'); };
  Attributes settings = read_gml_list(scanner, [&](const std::string& key) {
    if (key != "node" && key != "edge") return skip(key);
    (key == "node" ? nodes : edges).push_back(read_gml_list(scanner, skip));
  });
  if (!scanner.at_end()) scanner.fail("nothing after the graph");

  std::map<std::string, std::string> names;  // maps each node's id to its name
  std::set<std::string> taken;
  for (Attributes& node : nodes) {
    const std::string& name = node[node.contains("label")  ? "label"
                                   : node.contains("name") ? "name"
                                                           : "id"];
    if (!names.emplace(node.contains("id") ? node["id"] : name, name).second ||
        !taken.insert(name).second) {
      throw InputError(R"(node "{}" has the id or the label of an earlier one)", name);
    }
    graph.add_node(name, node);
  }
  const auto end_of = [&](const std::string& id) {
    if (!names.contains(id)) throw InputError(R"(an edge ends at "{}", which is no node's id)", id);
    return names[id];
  };
  for (Attributes& edge : edges) {
    graph.add_edge(end_of(edge["source"]), settings["directed"] == "1" ? "->" : "--",
                   end_of(edge["target"]));
  }
}

}  // namespace causalgan
