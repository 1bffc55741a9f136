#include "data/tables/declared_labels.h"
#include "core/error.h"
#include "core/text.h"
#include "data/tables/infer.h"
#include "data/tables/traits.h"

namespace causalgan {
namespace {

[[noreturn]] void ask_for_declaration(const std::string& name, std::string_view cause) {
  throw InputError(
      R"(node "{}" {}. A private run cannot take levels or ranges from the data, so declare them: )"
      "--node {} or --node {}",
      name, cause, shell_word(name + ":categorical:A,B,C"),
      shell_word(name + ":continuous:LOW,HIGH"));
}

Variable declared_variable(const CausalGraph::Node& node, const Column& column) {
  const auto& [kind, levels, range, traits] = node.declared;
  Variable variable{node.name, node.parents, kind.value_or(NodeKind::binary), levels, {}};
  variable.conditions_image = node.conditions_image;
  if (variable.kind == NodeKind::binary) {
    if (!is_spelled_binary(column))
      ask_for_declaration(node.name,
                          kind ? "is not binary in the data" : "is undeclared, and is not binary");
    variable.levels = {"0", "1"};
  } else if (variable.kind == NodeKind::categorical) {
    if (levels.empty()) ask_for_declaration(node.name, "has no declared levels");
  } else {
    if (!range) ask_for_declaration(node.name, "has no declared range");
    variable.range = *range;
    variable.mean = range->low / 2 + range->high / 2;
    if (range->high > range->low) variable.scale = range->high / 4 - range->low / 4;
    if (traits) adopt_traits(variable, *traits);
  }
  return variable;
}

}  // namespace

Labels make_declared_labels(std::vector<Column> columns, const CausalGraph& graph,
                            const std::string& source) {
  Schema schema;
  for (std::size_t n = 0; n < columns.size(); ++n)
    schema.push_back(declared_variable(graph.nodes()[n], columns[n]));
  return make_labels(std::move(columns), schema, source, /*enforce_ranges=*/true);
}

}  // namespace causalgan
