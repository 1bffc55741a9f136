#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/graphviz.hpp>

#include "causalgan/causalgan.h"
#include "causalgan/graph/readers.h"
#include "causalgan/graph/scanner.h"

namespace causalgan {
namespace {

constexpr std::array kNodeAttributes = {"node_id", "kind",     "levels", "range",
                                        "traits",  "observed", "latent", "unobserved",
                                        "hidden",  "selected", "label"};

/// The attributes that say how an edge's ends are drawn.
struct EdgeStyle {
  std::string dir;
  std::string arrowhead;
  std::string arrowtail;
};

using DotGraph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS,
                                       boost::no_property, EdgeStyle>;
using NodeTexts = std::map<DotGraph::vertex_descriptor, std::string>;

/// Refuses braces that nest too deeply. Boost's parser recurses into each brace, and could overflow
/// the stack.
void require_modest(std::string_view text) {
  Scanner scanner(text);
  int depth = 0;
  while (!scanner.at_end()) {
    if (scanner.peek() == '"') {
      scanner.word("", "");
      continue;
    }
    const char c = scanner.take(1).front();
    depth = std::max(0, depth + (c == '{' ? 1 : c == '}' ? -1 : 0));
    scanner.require_nesting(depth);
  }
}

/// Throws an error that names the undirected or bidirected edges, if the text has any. Boost does
/// not say which edges it failed on, but DAGitty's language is close enough to DOT that its reader
/// can find them.
void name_unusable_edges(std::string_view text) {
  GraphBuilder loose;
  try {
    read_dagitty(text, loose);
  } catch (const InputError&) {
    return;
  }
  loose.require_causal();
}

/// Tools such as causal-learn number their nodes, and put the names in the labels.
bool has_names_in_labels(const NodeTexts& ids, NodeTexts& labels) {
  std::set<std::string> seen;
  const bool are_named = std::ranges::all_of(ids, [&](const auto& node) {
    const std::string& label = labels[node.first];
    return node.second.find_first_not_of("0123456789") == std::string::npos && !label.empty() &&
           label != "\\N";
  });
  for (const auto& [vertex, label] : labels) {
    if (are_named && !seen.insert(label).second)
      throw InputError(R"(two nodes have the label "{:.80}")", label);
  }
  return are_named;
}

/// Turns each pair of backslashes into one, as Graphviz does when it draws a name.
std::string with_single_backslashes(std::string text) {
  for (std::size_t at = 0; (at = text.find("\\\\", at)) != std::string::npos; ++at)
    text.erase(at, 1);
  return text;
}

/// Spells an edge as GraphBuilder takes it. With dir=both, either end may still be drawn bare, or
/// with the circle that leaves a direction open.
std::string arrow_of_style(const EdgeStyle& style) {
  if (style.dir == "none") return "--";
  if (style.dir != "both") return style.arrowhead == "none" ? "--" : "->";
  const auto mark = [](const std::string& shape, const char* point) {
    return shape == "none" ? "" : shape == "odot" ? "o" : point;
  };
  return fmt::format("{}--{}", mark(style.arrowtail, "<"), mark(style.arrowhead, ">"));
}

void read_any_dot(std::string_view text, GraphBuilder& graph, bool by_ids) {
  require_modest(text);
  DotGraph dot;
  std::map<std::string, NodeTexts> columns;
  boost::dynamic_properties properties(boost::ignore_other_properties);
  for (const char* key : kNodeAttributes) {
    properties.property(key, boost::make_assoc_property_map(columns[key]));
  }
  properties.property("dir", boost::get(&EdgeStyle::dir, dot));
  if (!by_ids) {
    properties.property("arrowhead", boost::get(&EdgeStyle::arrowhead, dot));
    properties.property("arrowtail", boost::get(&EdgeStyle::arrowtail, dot));
  }
  try {
    boost::read_graphviz(std::string(text), dot, properties);
  } catch (const std::exception& error) {
    name_unusable_edges(text);
    // The message is cut short, because Boost quotes all the text after a character that it cannot
    // read.
    throw InputError(
        "not valid DOT: {:.200}. A graph looks like: digraph {{ A -> B; \"a name\" -> B }}",
        error.what());
  }

  if (!by_ids && has_names_in_labels(columns["node_id"], columns["label"]))
    columns["node_id"] = columns["label"];
  for (const char* key : {"node_id", "levels"}) {
    for (auto& [vertex, value] : columns[key])
      value = by_ids ? value : with_single_backslashes(value);
  }
  NodeTexts& names = columns["node_id"];
  for (const auto& [vertex, name] : names) {
    Attributes attributes;
    for (const char* key : kNodeAttributes) attributes[key] = columns[key][vertex];
    graph.add_node(name, attributes);
  }
  for (const auto edge : boost::make_iterator_range(boost::edges(dot))) {
    const std::string& from = names[boost::source(edge, dot)];
    const std::string& to = names[boost::target(edge, dot)];
    // dir=back is often only a trick of layout, so the cause could be at either end.
    if (dot[edge].dir == "back") {
      throw InputError("the edge {} -> {} has dir=back. Write it as cause -> effect.", from, to);
    }
    const std::string arrow = arrow_of_style(dot[edge]);
    graph.add_edge(from, arrow == "<-->" ? "<->" : arrow, to);
  }
}

}  // namespace

void read_dot(std::string_view text, GraphBuilder& graph) {
  read_any_dot(text, graph, /*by_ids=*/false);
}

void read_dot_by_ids(std::string_view text, GraphBuilder& graph) {
  read_any_dot(text, graph, /*by_ids=*/true);
}

}  // namespace causalgan
