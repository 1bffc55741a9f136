#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"
#include "causalgan/graph/readers.h"

namespace causalgan {
namespace {

/// Returns the position of the first arrow such as " --> " or " o-o ", or npos.
std::size_t find_tetrad_arrow(std::string_view line) {
  for (std::size_t i = 0; i + 5 <= line.size(); ++i) {
    if (line[i] == ' ' && line[i + 2] == '-' && line[i + 4] == ' ' &&
        std::string_view("-<o").find(line[i + 1]) != std::string_view::npos &&
        std::string_view("->o").find(line[i + 3]) != std::string_view::npos) {
      return i;
    }
  }
  return std::string_view::npos;
}

/// Reads a line such as "1. A --> B", and ignores any notes after the edge. Returns false unless
/// the line is an edge between two of `nodes`.
bool read_tetrad_edge(std::string_view line, const std::set<std::string>& nodes,
                      GraphBuilder& graph) {
  if (const std::size_t dot = line.find_first_not_of("0123456789");
      dot > 0 && dot < line.size() && line.substr(dot).starts_with(". ")) {
    line.remove_prefix(dot + 2);
  }
  const std::size_t arrow = find_tetrad_arrow(line);
  if (arrow == std::string_view::npos) return false;
  const std::string left(trim(line.substr(0, arrow)));
  std::string right(trim(line.substr(arrow + 5, kLongestName + 1)));
  while (!nodes.contains(right) && right.find(' ') != std::string::npos) {
    right.resize(right.rfind(' '));
  }
  if (!nodes.contains(left) || !nodes.contains(right)) return false;
  graph.add_edge(left, line.substr(arrow + 1, 3), right);
  return true;
}

}  // namespace

void read_tetrad(std::string_view text, GraphBuilder& graph) {
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  std::set<std::string> nodes;
  std::string section;
  std::int64_t number = 0;
  for (const std::string& line :
       split(spaced, text.find('\n') == std::string_view::npos ? '\r' : '\n')) {
    ++number;
    if (line.empty() || line.starts_with('#') || line.starts_with("//")) continue;
    if (line.ends_with(':')) {
      section = line;
    } else if (section == "Graph Nodes:") {
      for (std::string name : split(line, line.find(';') == std::string::npos ? ',' : ';')) {
        const bool latent = name.starts_with('(') && name.ends_with(')');
        if (latent) name = name.substr(1, name.size() - 2);
        if (name.empty()) continue;
        graph.add_node(name, {{"latent", latent ? "yes" : "no"}});
        nodes.insert(name);
      }
    } else if (section == "Graph Edges:" && !read_tetrad_edge(line, nodes, graph)) {
      throw InputError(
          R"(line {}: expected an edge between listed nodes, as in "1. A --> B", but found "{:.60}")",
          number, line);
    }
  }
}

}  // namespace causalgan
