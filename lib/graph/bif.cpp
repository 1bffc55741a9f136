#include "causalgan/causalgan.h"
#include "causalgan/graph/readers.h"
#include "causalgan/graph/scanner.h"

namespace causalgan {

void read_bif(std::string_view text, GraphBuilder& graph) {
  Scanner scanner(text);
  std::set<std::string> variables;
  std::set<std::string> with_table;
  while (!scanner.at_end()) {
    if (scanner.accept("network")) {
      while (scanner.peek() != '{') scanner.word("{", R"("{")");
    } else if (scanner.accept("variable")) {
      graph.add_node(*variables.insert(scanner.word("{", "a name")).first);
    } else if (scanner.accept("probability")) {
      // The block starts with ( child | parent, parent ). Older files leave out the bar and the
      // commas.
      scanner.expect("(");
      const std::string child = scanner.word("|,)", "a name");
      graph.add_node(*with_table.insert(child).first);
      while (!scanner.accept(")")) {
        if (scanner.accept("|") || scanner.accept(",")) continue;
        graph.add_edge(scanner.word(",)", R"x(a name or ")")x"), "->", child);
      }
    } else {
      scanner.fail(R"("variable" or "probability")");
    }
    scanner.skip_block('{', '}');
  }
  for (const std::string& name : variables) {
    if (with_table.contains(name)) continue;
    throw InputError(R"(variable "{}" has no probability block, so its parents are unknown)", name);
  }
}

}  // namespace causalgan
