#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/graph/readers.h"

namespace causalgan {
namespace {

/// The names in a sum. Products name their factors, as in R.
std::vector<std::string> names_in_sum(std::string sum, const std::string& formula) {
  std::ranges::replace_if(sum, [](char c) { return c == '*' || c == ':'; }, '+');
  std::vector<std::string> names = split(sum, '+');
  std::erase_if(names, [](const std::string& name) { return parse_number(name).has_value(); });
  for (const std::string& name : names) {
    if (name.empty() || name == "." || name.find_first_of("~=()|^,") != std::string::npos)
      throw InputError(R"(expected a formula of plain names, such as "y ~ x + z", not "{:.80}")",
                       formula);
  }
  return names;
}

}  // namespace

void read_formulas(std::string_view text, GraphBuilder& graph) {
  for (const std::string& line : split(text, '\n')) {
    for (const std::string& formula : split(line.substr(0, line.find('#')), ';')) {
      const std::size_t sign = std::min(formula.find('~'), formula.size());
      if (formula.empty()) continue;
      const bool is_hidden = formula.substr(sign).starts_with("~~");
      for (const std::string& effect : names_in_sum(formula.substr(0, sign), formula)) {
        graph.add_node(effect);
        if (sign == formula.size()) continue;
        for (const std::string& cause :
             names_in_sum(formula.substr(sign + (is_hidden ? 2 : 1)), formula)) {
          if (!is_hidden || cause != effect)
            graph.add_edge(cause, is_hidden ? "<->" : "->", effect);
        }
      }
    }
  }
}

}  // namespace causalgan
