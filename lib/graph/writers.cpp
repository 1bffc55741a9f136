#include "graph/writers.h"

#include <fmt/ranges.h>

#include <utility>

#include "core/json.h"
#include "core/text.h"

namespace causalgan {
namespace {

std::string dot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' || c == '\\' ? "\\" : "") += c;
  return quoted + '"';
}

/// Formats a declaration as DOT attributes, such as [kind=continuous, range="0,100"].
std::string attribute_list(const Declaration& declared) {
  if (!declared.kind) return "";
  std::string text = fmt::format(" [kind={}", kind_name(*declared.kind));
  if (!declared.levels.empty()) {
    text += ", levels=" + dot_string(fmt::format("{}", fmt::join(declared.levels, ",")));
  }
  if (declared.range)
    text += fmt::format(R"(, range="{},{}")", declared.range->low, declared.range->high);
  if (declared.traits) text += ", traits=" + dot_string(traits_text(*declared.traits));
  return text + "]";
}

}  // namespace

std::string graph_to_text(const CausalGraph& graph) {
  std::string text =
      fmt::format("{}: {}, {}\n", graph.source(), count_of(std::ssize(graph.nodes()), "node"),
                  count_of(std::ssize(graph.edges()), "edge"));
  for (const CausalGraph::Node& node : graph.nodes()) {
    text += "  " + node.name + attribute_list(node.declared);
    for (const char* joint = " <- "; const int parent : node.parents) {
      text += std::exchange(joint, ", ") + graph.nodes()[parent].name;
    }
    text += node.conditions_image ? "\n" : "  (does not condition the image)\n";
  }
  return text;
}

std::string graph_to_json(const CausalGraph& graph) {
  using Json = nlohmann::ordered_json;
  Json json = {{"nodes", graph.names()}, {"edges", Json::array()}};
  for (const auto& [from, to] : graph.edges()) json["edges"].push_back(Json::array({from, to}));
  return dump_json(json) + '\n';
}

std::string graph_to_dot(const CausalGraph& graph) {
  std::string text = "digraph {\n";
  for (const CausalGraph::Node& node : graph.nodes()) {
    text += fmt::format("  {}{};\n", dot_string(node.name), attribute_list(node.declared));
  }
  for (const auto& [from, to] : graph.edges()) {
    text += fmt::format("  {} -> {};\n", dot_string(from), dot_string(to));
  }
  return text + "}\n";
}

}  // namespace causalgan
