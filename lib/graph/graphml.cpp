#include <algorithm>
#include <pugixml.hpp>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/graph/readers.h"

// GraphML is read with pugixml, because Boost.Graph's reader drops the nodes' ids, which are the
// only names in most files.
namespace causalgan {
namespace {

/// Whether an id is a serial number such as n0 or 0, which yEd and igraph make up.
bool is_serial_id(std::string_view id) {
  return id.find_first_not_of("0123456789", id.starts_with('n') ? 1 : 0) == std::string_view::npos;
}

Attributes node_data(const pugi::xml_node& node, const Attributes& key_names,
                     const Attributes& defaults) {
  Attributes attributes = defaults;
  for (const pugi::xml_node& data : node.children("data")) {
    const auto name = key_names.find(data.attribute("key").value());
    if (name != key_names.end()) attributes[name->second] = trim(data.child_value());
    if (const auto drawn = data.first_child().child("y:NodeLabel")) {
      attributes["label"] = trim(drawn.child_value());
    }
  }
  return attributes;
}

}  // namespace

void read_graphml(std::string_view text, GraphBuilder& graph) {
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) {
    throw InputError("line {}: not valid XML: {}",
                     1 + std::ranges::count(text.substr(0, result.offset), '\n'),
                     result.description());
  }
  const pugi::xml_node root = document.child("graphml");
  const pugi::xml_node body = root.child("graph");
  if (!body || body.next_sibling("graph")) {
    throw InputError("it is XML, but not GraphML with exactly one <graph>");
  }
  if (body.child("hyperedge")) throw InputError("it has a hyperedge. Write it as single edges.");

  Attributes key_names;
  Attributes defaults;
  for (const pugi::xml_node& key : root.children("key")) {
    const std::string name = key.attribute("attr.name").value();
    key_names[key.attribute("id").value()] = name;
    if (key.child("default") && std::string_view(key.attribute("for").value()) == "node") {
      defaults[name] = key.child_value("default");
    }
  }

  Attributes names;  // maps each node's id to its name
  std::set<std::string> taken;
  for (const pugi::xml_node& node : body.children("node")) {
    const std::string id = node.attribute("id").value();
    if (node.child("graph")) throw InputError(R"(node "{}" holds a graph. Ungroup it.)", id);
    Attributes data = node_data(node, key_names, defaults);
    const std::string& label = data[data["name"].empty() ? "label" : "name"];
    const std::string& name = names[id] = is_serial_id(id) && !label.empty() ? label : id;
    if (!taken.insert(name).second) throw InputError(R"(two nodes are named "{}")", name);
    graph.add_node(name, data);
  }
  const bool directed = std::string_view(body.attribute("edgedefault").value()) == "directed";
  for (const pugi::xml_node& edge : body.children("edge")) {
    const auto end_at = [&](const char* side) {
      const std::string id = edge.attribute(side).value();
      return names.contains(id) ? names[id] : id;
    };
    graph.add_edge(end_at("source"), edge.attribute("directed").as_bool(directed) ? "->" : "--",
                   end_at("target"));
  }
}

}  // namespace causalgan
