#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/graphviz.hpp>

#include "core/error.h"
#include "graph/readers.h"
#include "graph/scanner.h"

namespace causalgan {
namespace {

constexpr std::array kNodeAttributes = {"node_id",  "kind",   "levels",     "range", "traits",
                                        "observed", "latent", "unobserved", "hidden"};

using DotGraph =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property,
                          boost::property<boost::edge_name_t, std::string>>;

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

}  // namespace

void read_dot(std::string_view text, GraphBuilder& graph) {
  require_modest(text);
  DotGraph dot;
  std::map<std::string, std::map<DotGraph::vertex_descriptor, std::string>> columns;
  boost::dynamic_properties properties(boost::ignore_other_properties);
  for (const char* key : kNodeAttributes) {
    properties.property(key, boost::make_assoc_property_map(columns[key]));
  }
  properties.property("dir", boost::get(boost::edge_name, dot));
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

  auto& names = columns["node_id"];
  for (const auto& [vertex, name] : names) {
    Attributes attributes;
    for (const char* key : kNodeAttributes) attributes[key] = columns[key][vertex];
    graph.add_node(name, attributes);
  }
  for (const auto edge : boost::make_iterator_range(boost::edges(dot))) {
    const std::string& from = names[boost::source(edge, dot)];
    const std::string& to = names[boost::target(edge, dot)];
    const std::string& direction = boost::get(boost::edge_name, dot, edge);
    // dir=back is often only a trick of layout, so the cause could be at either end.
    if (direction == "back") {
      throw InputError("the edge {} -> {} has dir=back. Write it as cause -> effect.", from, to);
    }
    graph.add_edge(from, direction == "both" ? "<->" : direction == "none" ? "--" : "->", to);
  }
}

}  // namespace causalgan
