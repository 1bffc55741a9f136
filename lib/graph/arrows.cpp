#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "causalgan/core/text.h"
#include "causalgan/graph/readers.h"
#include "causalgan/graph/scanner.h"

// Reads both DAGitty's language and plain lines of arrows. The two differ only in what ends a name
// and what ends a statement.
namespace causalgan {
namespace {

/// Returns the arrow that `text` starts with, or an empty view. An arrow that starts with "o"
/// counts only at the start of a word.
std::string_view leading_arrow(std::string_view text, bool starts_word) {
  constexpr std::array<std::string_view, 19> kArrows = {
      "<-->", "<->", "<--", "<-@", "<-o ", "<-", "-->", "---", "--@", "--o ",
      "--",   "->",  "@->", "@-@", "@--",  "→",  "←",   "↔",   "—"};
  for (const std::string_view arrow : kArrows) {
    if (text.starts_with(arrow)) return trim(arrow);
  }
  for (const std::string_view arrow : {"o-> ", "o-o ", "o-- "}) {
    if (starts_word && text.starts_with(arrow)) return trim(arrow);
  }
  return "";
}

class ArrowReader {
 public:
  ArrowReader(std::string_view text, GraphBuilder& graph) : scanner_(text), graph_(graph) {}

  void read_lines() {
    while (!scanner_.at_end()) {
      if (scanner_.accept(";")) continue;
      read_chain(0);
      if (!scanner_.at_end() && !scanner_.at_line_start() && scanner_.peek() != ';') {
        scanner_.fail("an arrow or the line's end; put a name with signs in quotes");
      }
    }
  }

  void read_block() {
    while (scanner_.peek() != '{') scanner_.word("{", R"("{")");
    read_group(0);
    if (!scanner_.at_end()) scanner_.fail("nothing after the graph");
  }

 private:
  using Names = std::vector<std::string>;

  /// Reads a node's name. Outside braces, where `depth` is 0, a name may hold spaces.
  std::string read_name(int depth) {
    if (scanner_.at_quote()) return scanner_.word("", "");
    const std::string_view text = scanner_.rest();
    const std::string_view stops = depth > 0 ? " \t\r\n{}[],;=<>\"" : "\t\r\n{}[],;=<>\"";
    std::size_t length = 0;
    for (; length < text.size() && stops.find(text[length]) == std::string_view::npos; ++length) {
      const bool after_space = length > 0 && text[length - 1] == ' ';
      const std::string_view rest = text.substr(length);
      if (!leading_arrow(rest, after_space).empty()) break;
      if (after_space &&
          (rest.starts_with('#') || rest.starts_with("//") || rest.starts_with("/*")))
        break;
    }
    if (length == 0) scanner_.fail("a node's name");
    return std::string(trim(scanner_.take(length)));
  }

  /// Reads a list of attributes such as [latent, pos="1,2"], if one follows.
  Attributes read_attributes() {
    Attributes attributes;
    if (!scanner_.accept("[")) return attributes;
    while (!scanner_.accept("]")) {
      if (scanner_.accept(",") || scanner_.accept(";")) continue;
      const std::string key = scanner_.word("=,;]", R"(an attribute or "]")");
      attributes[key] = scanner_.accept("=") ? scanner_.word(",;]", "a value") : "true";
    }
    if (attributes.contains("u")) attributes["latent"] = "true";  // DAGitty's short form
    return attributes;
  }

  Names read_group(int depth) {
    scanner_.require_nesting(depth + 1);
    scanner_.expect("{");
    Names names;
    while (!scanner_.accept("}")) {
      if (scanner_.accept(";") || scanner_.accept(",")) continue;
      std::ranges::move(read_chain(depth + 1), std::back_inserter(names));
    }
    return names;
  }

  /// Reads one end of an edge, which is a group in braces or a name. Outside braces, it may also be
  /// several names with commas between them.
  Names read_end(int depth) {
    if (scanner_.peek() == '{') return read_group(depth);
    Names names;
    do {
      std::string name = read_name(depth);
      if (depth > 0 && scanner_.accept("=")) {  // a setting of the drawing, such as bb="0,0,1,1"
        scanner_.word(",;}", "a value");
        break;
      }
      graph_.add_node(names.emplace_back(std::move(name)));
    } while (depth == 0 && scanner_.accept(",") && !scanner_.at_line_start() && !scanner_.at_end());
    return names;
  }

  /// Reads a chain such as A -> B <- C, and returns all the nodes that it names.
  Names read_chain(int depth) {
    Names left = read_end(depth);
    const Attributes attributes = read_attributes();
    for (const std::string& name : left) graph_.add_node(name, attributes);
    Names all = left;
    while (!scanner_.at_end()) {
      const std::string_view arrow = leading_arrow(scanner_.rest(), /*starts_word=*/true);
      if (arrow.empty() || (depth == 0 && scanner_.at_line_start())) break;
      scanner_.take(arrow.size());
      if (depth == 0 && scanner_.at_line_start())
        scanner_.fail("a name at the end of the line before");
      Names right = read_end(depth);
      for (const std::string& from : left) {
        for (const std::string& to : right) graph_.add_edge(from, arrow, to);
      }
      read_attributes();  // an edge's attributes are skipped
      all.insert(all.end(), right.begin(), right.end());
      left = std::move(right);
    }
    return all;
  }

  Scanner scanner_;
  GraphBuilder& graph_;
};

}  // namespace

void read_dagitty(std::string_view text, GraphBuilder& graph) {
  ArrowReader(text, graph).read_block();
}

void read_arrows(std::string_view text, GraphBuilder& graph) {
  ArrowReader(text, graph).read_lines();
}

}  // namespace causalgan
