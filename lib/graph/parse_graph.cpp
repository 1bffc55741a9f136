#include "causalgan/graph/parse_graph.h"

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"
#include "causalgan/graph/readers.h"
#include "causalgan/graph/scanner.h"

namespace causalgan {
namespace {

using Reader = void (*)(std::string_view, GraphBuilder&);

bool has_arrow(std::string_view text) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"->", "<-", "--", "=>", "o-o", "→", "←", "↔"},
      [&](std::string_view arrow) { return text.find(arrow) != std::string_view::npos; });
}

bool is_arrow_line(const std::string& line) {
  if (line.starts_with('#') || line.starts_with("//")) return false;
  std::string cells = line;
  std::ranges::replace_if(cells, [](char c) { return c == ';' || c == '\t'; }, ',');
  const std::vector<std::string> parts = split(cells, ',');
  const auto is_bare = [](const std::string& part) {
    return part.find_first_not_of("<->o\"") == std::string::npos;
  };
  // An edge list may have an arrow in its last cell, as the edge's type.
  const bool last_is_type = parts.size() > 2 && is_bare(parts.back());
  return has_arrow(last_is_type ? cells.substr(0, cells.rfind(',')) : cells) ||
         parts.front().find('[') != std::string::npos;
}

/// Whether `bracket` opens the graph's body in `rest`, perhaps after a title. An arrow before the
/// bracket rules that out: "dag -> {a b}" is an edge from a node named dag.
bool opens_with(std::string_view rest, char bracket) {
  const std::size_t at = rest.find_first_of("{[");
  return at != std::string_view::npos && rest[at] == bracket &&
         (trim(rest).starts_with('"') || !has_arrow(rest.substr(0, at)));
}

Reader choose_reader(std::string_view text) {
  Scanner scanner(text);
  if (scanner.peek() == '<') return read_graphml;
  if (scanner.peek() == '[') return read_parent_lists;
  const std::string_view body = scanner.rest();
  if (body.starts_with("Graph Nodes:")) return read_tetrad;

  const std::string first = to_lower(scanner.take(body.find_first_of(" \t\r\n{[=\"")));
  const auto is_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, first) != words.end();
  };
  if (first == "digraph" || first == "strict") return read_dot;
  if (scanner.accept("=") && scanner.peek() == '[') return read_parent_lists;
  if (is_any({"graph", "creator", "version"}) && opens_with(scanner.rest(), '[')) return read_gml;
  if (opens_with(scanner.rest(), '{')) {
    if (first == "graph") return read_dot;
    if (is_any({"dag", "pdag", "mag", "pag"})) return read_dagitty;
    if (is_any({"network", "variable"})) return read_bif;
  }
  if (is_old_dagitty(body)) return read_old_dagitty;
  if (is_adjacency_matrix(text)) return read_adjacency_matrix;
  if (std::ranges::any_of(split(body, '\n'), is_arrow_line)) return read_arrows;
  const std::string_view line = body.substr(0, body.find_first_of("#\n"));
  return line.find('~') != std::string_view::npos ? read_formulas : read_edge_list;
}

}  // namespace

CausalGraph parse_graph(std::string_view text, const std::string& source, bool reads_labels) {
  std::string lines(text);
  if (lines.find('\n') == std::string::npos) std::ranges::replace(lines, '\r', '\n');
  text = lines;
  GraphBuilder graph;
  bool is_list = false;
  try {
    if (text.size() > kMostGraphBytes) {
      throw InputError("it is larger than {}, the limit for a graph",
                       format_bytes(kMostGraphBytes));
    }
    const Reader read = choose_reader(text);
    (read == read_dot && !reads_labels ? read_dot_by_ids : read)(text, graph);
    is_list = read == read_edge_list;
    graph.require_causal();
  } catch (const InputError& error) {
    throw InputError("{}: {}", source, error.what());
  }
  CausalGraph whole = graph.finish(source);
  // Edges in a notation that no reader knows would pass for the names of lone nodes.
  const bool has_edges =
      std::ranges::any_of(whole.nodes(), [](const auto& node) { return !node.parents.empty(); });
  for (const std::string& name : whole.names()) {
    if (is_list && !has_edges && name.find_first_of("~<>=:|") != std::string::npos)
      throw InputError(
          R"({}: "{:.80}" reads as one node without edges. Write each edge as "cause -> effect".)",
          source, name);
  }
  return whole;
}

}  // namespace causalgan
