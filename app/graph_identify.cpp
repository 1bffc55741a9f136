#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/graph/effect_formula.h"
#include "causalgan/graph/load_graph.h"
#include "commands.h"
#include "console.h"
#include "flags.h"

namespace causalgan::app {
namespace {

struct IdentifyFlags {
  RunOptions run;  // Only its graph is used.
  Invocation invocation;
  std::vector<std::string> outcomes;
  std::vector<std::string> actions;
  std::vector<std::string> given;
  bool json = false;
};

/// Marks the named nodes. A value after a name is ignored, so that the flags of `query` can be
/// reused.
NodeSet named_nodes(const CausalGraph& graph, std::vector<std::string>& names, NodeSet& used) {
  const std::vector<std::string> known = graph.names();
  NodeSet nodes(known.size());
  for (std::string& name : names) {
    if (std::ranges::count(known, name) == 0)
      name = std::string(trim(name.substr(0, name.find('='))));
    const std::size_t n = graph.index_of(name);
    if (used[n]) throw InputError(R"(the question names "{}" twice)", name);
    nodes[n] = used[n] = true;
  }
  return nodes;
}

ExitCode run_identify(IdentifyFlags flags) {
  const CausalGraph graph = load_graph(flags.run.graph, {}, flags.run.image_node);
  NodeSet used(graph.nodes().size());
  const NodeSet outcomes = named_nodes(graph, flags.outcomes, used);
  const NodeSet actions = named_nodes(graph, flags.actions, used);
  const EffectVerdict verdict =
      identify_effect(graph.mixed(), outcomes, actions, named_nodes(graph, flags.given, used));

  const std::string question = fmt::format(
      "P({} | do {}{}{})", fmt::join(flags.outcomes, ", "), fmt::join(flags.actions, ", do "),
      flags.given.empty() ? "" : ", given ", fmt::join(flags.given, ", given "));
  nlohmann::ordered_json json = {
      {"identifiable", verdict.is_identifiable}, {"formula", nullptr}, {"of", question}};
  std::string text = fmt::format("{} is not identifiable.\n{}\n", question, verdict.obstacle);
  if (verdict.is_identifiable) {
    json["formula"] = verdict.formula;
    json["free"] = verdict.free_nodes;
    text = fmt::format("{} is identifiable. It equals\n  {}\n", question, verdict.formula);
    if (!verdict.free_nodes.empty())
      text += fmt::format("for any value of {}.\n", fmt::join(verdict.free_nodes, ", "));
  } else {
    json["obstacle"] = verdict.obstacle;
  }
  print_result(flags.json ? json_text(json) : text);
  return kDone;
}

}  // namespace

Command add_graph_identify(CLI::App& group) {
  const auto flags = std::make_shared<IdentifyFlags>();
  CLI::App& command = *group.add_subcommand(
      "identify", "Say whether data can decide the effect of an action, and by what formula");
  OptionList options;
  borrow_training_options(options, flags->run, flags->invocation, {"graph", "image-node"});
  options[0].positional = options[0].required = true;
  const OptionSection section{options};
  section.add(flags->outcomes, {.flag = "outcome",
                                .placeholder = "Y",
                                .help = "The nodes whose distribution is wanted",
                                .positional = true,
                                .required = true});
  section.add(flags->actions, {.flag = "do",
                               .placeholder = "NAME",
                               .help = "A node that an action sets",
                               .required = true});
  section.add(
      flags->given,
      {.flag = "given", .placeholder = "NAME", .help = "A node that is observed after the action"});
  add_json_option(options, flags->json);
  return {&command, options,
          [flags](const Settings& /*settings*/) { return run_identify(*flags); }};
}

}  // namespace causalgan::app
