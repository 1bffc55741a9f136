#include "causalgan/graph/readers.h"
#include "causalgan/graph/scanner.h"

namespace causalgan {
namespace {

/// Reads a Python list or tuple, and calls `read_item` for each item.
template <typename ReadItem>
void read_sequence(Scanner& scanner, const ReadItem& read_item) {
  const bool is_tuple = scanner.accept("(");
  if (!is_tuple) scanner.expect("[");
  const std::string_view close = is_tuple ? ")" : "]";
  while (!scanner.accept(close)) {
    read_item();
    if (!scanner.accept(",")) return scanner.expect(close);
  }
}

}  // namespace

void read_parent_lists(std::string_view text, GraphBuilder& graph) {
  Scanner scanner(text);
  if (scanner.peek() != '[') {
    scanner.word("=", "a name");
    scanner.expect("=");
  }
  const auto name = [&] {
    if (!scanner.at_quote()) scanner.fail("a name in quotes, as in [['A', []], ['B', ['A']]]");
    return scanner.word("", "");
  };
  read_sequence(scanner, [&] {
    std::string node;
    int items = 0;
    read_sequence(scanner, [&] {
      if (++items == 1) return graph.add_node(node = name());
      if (items > 2) scanner.fail("only a name and the list of its parents");
      read_sequence(scanner, [&] { graph.add_edge(name(), "->", node); });
    });
  });
  if (!scanner.at_end()) scanner.fail("nothing after the list");
}

}  // namespace causalgan
