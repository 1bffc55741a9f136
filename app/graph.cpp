#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "causalgan/causalgan.h"
#include "causalgan/core/files.h"
#include "causalgan/core/text.h"
#include "causalgan/graph/load_graph.h"
#include "causalgan/graph/writers.h"
#include "commands.h"
#include "console.h"
#include "flags.h"

namespace causalgan::app {
namespace {

struct ShowFlags {
  RunOptions run;  // Only its graph and the nodes' declarations are used.
  Invocation invocation;
  std::string format;
  std::string out;
  bool json = false;
};

const std::map<std::string, std::string (*)(const CausalGraph&)> kGraphWriters = {
    {"text", graph_to_text}, {"json", graph_to_json}, {"dot", graph_to_dot}, {"svg", graph_to_svg}};

std::string chosen_format(const ShowFlags& flags) {
  if (flags.json) return "json";
  if (!flags.format.empty()) return flags.format;
  const std::string ending = to_lower(fs::path(flags.out).extension().string());
  if (ending.empty() || ending == ".txt") return "text";
  if (kGraphWriters.contains(ending.substr(1))) return ending.substr(1);
  throw InputError("--out {}: expected .txt, .json, .dot or .svg, or a --format", flags.out);
}

ExitCode show_graph(const ShowFlags& flags) {
  const std::string text = kGraphWriters.at(chosen_format(flags))(
      load_graph(flags.run.graph, flags.run.nodes, flags.run.image_node));
  if (flags.out.empty()) {
    print_result(text);
    return kDone;
  }
  if (std::error_code absent; fs::equivalent(flags.out, flags.run.graph, absent)) {
    throw InputError("--out {} would overwrite the graph itself", flags.out);
  }
  make_folder(fs::path(flags.out).parent_path());
  write_file_atomically(flags.out, text);
  return kDone;
}

ExitCode list_graphs(bool as_json) {
  nlohmann::ordered_json json;
  std::string text;
  for (const std::string& name : built_in_graphs()) {
    const CausalGraph graph = load_graph(name);
    const auto nodes = std::ssize(graph.nodes());
    const auto edges = std::ssize(graph.edges());
    json["graphs"].push_back({{"name", name}, {"nodes", nodes}, {"edges", edges}});
    text += fmt::format("{:36}{}, {}\n", name, count_of(nodes, "node"), count_of(edges, "edge"));
  }
  print_result(as_json ? json_text(json) : text);
  return kDone;
}

}  // namespace

std::vector<Command> add_graph_commands(CLI::App& app) {
  CLI::App& group = *app.add_subcommand(
      "graph", "List, show, convert and check causal graphs, and identify effects");
  group.footer(R"(Examples:
  causalgan graph list
  causalgan graph show big_causal_graph --out graph.svg
  causalgan graph show asia.bif --format dot
  causalgan graph check big_causal_graph --data list_attr_celeba.txt
  causalgan graph identify clinic.dot pain --do drug)");
  const auto flags = std::make_shared<ShowFlags>();
  OptionList of_list;
  add_json_option(of_list, flags->json);

  OptionList of_show;
  borrow_training_options(of_show, flags->run, flags->invocation, {"graph", "node", "image-node"});
  of_show[0].positional = of_show[0].required = true;
  const OptionSection section{of_show};
  Choices<std::string> formats;
  for (const auto& [name, writer] : kGraphWriters) formats.emplace_back(name, name);
  section.add(flags->format, formats,
              {.flag = "format",
               .help = "How to write the graph (default: by the ending of --out, or else as text)",
               .excludes = {"json"}});
  section.add(flags->out, {.flag = "out",
                           .placeholder = "FILE",
                           .help = "The file to write (default: standard output)"});
  add_json_option(of_show, flags->json);
  return {{group.add_subcommand("list", "List the built-in graphs"), of_list,
           [flags](const Settings& /*settings*/) { return list_graphs(flags->json); }},
          {group.add_subcommand("show", "Show a graph as the program reads it"), of_show,
           [flags](const Settings& /*settings*/) { return show_graph(*flags); }},
          add_graph_check(group),
          add_graph_identify(group)};
}

}  // namespace causalgan::app
