#include "causalgan/graph/writers.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "causalgan/core/json.h"
#include "causalgan/core/text.h"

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

std::vector<CausalGraph::Edge> unnamed_confounders(const CausalGraph& graph) {
  std::vector<CausalGraph::Edge> edges = graph.bidirected_edges();
  for (const auto& latent : graph.latents()) {
    std::erase_if(edges, [&](const CausalGraph::Edge& edge) {
      return std::ranges::binary_search(latent.second, edge.first) &&
             std::ranges::binary_search(latent.second, edge.second);
    });
  }
  return edges;
}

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
  for (const auto& [name, effects] : graph.latents())
    text += fmt::format("  {} is latent, and causes {}\n", name,
                        effects.empty() ? "nothing" : list_some(effects, effects.size()));
  for (const auto& [one, other] : unnamed_confounders(graph))
    text += fmt::format("  {} <-> {} share a hidden cause\n", one, other);
  return text;
}

std::string graph_to_json(const CausalGraph& graph) {
  using Json = nlohmann::ordered_json;
  Json json = {{"nodes", graph.names()}, {"edges", Json::array()}};
  for (const auto& [from, to] : graph.edges()) json["edges"].push_back(Json::array({from, to}));
  for (const auto& [one, other] : graph.bidirected_edges())
    json["bidirected"].push_back(Json::array({one, other}));
  for (const auto& [name, effects] : graph.latents()) json["latent"][name] = effects;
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
  for (const auto& [name, effects] : graph.latents()) {
    text += fmt::format("  {} [latent=true, style=dashed];\n", dot_string(name));
    for (const std::string& effect : effects)
      text += fmt::format("  {} -> {} [style=dashed];\n", dot_string(name), dot_string(effect));
  }
  for (const auto& [one, other] : unnamed_confounders(graph))
    text +=
        fmt::format("  {} -> {} [dir=both, style=dashed];\n", dot_string(one), dot_string(other));
  return text + "}\n";
}

}  // namespace causalgan
