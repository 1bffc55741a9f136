#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "commands.h"
#include "console.h"
#include "core/error.h"
#include "core/files.h"
#include "core/text.h"
#include "flags.h"
#include "graph/load_graph.h"
#include "graph/writers.h"
#include "training_flags.h"

namespace causalgan::app {
namespace {

struct ShowFlags {
  std::string graph;
  std::vector<std::string> nodes;
  std::string image_node;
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
      load_graph(flags.graph, flags.nodes, flags.image_node));
  if (flags.out.empty()) {
    print_result(text);
    return kDone;
  }
  if (std::error_code absent; fs::equivalent(flags.out, flags.graph, absent)) {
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
  CLI::App& group = *app.add_subcommand("graph", "List, show, convert and check causal graphs");
  group.footer(R"(Examples:
  causalgan graph list
  causalgan graph show big_causal_graph --out graph.svg
  causalgan graph show asia.bif --format dot
  causalgan graph check big_causal_graph --data list_attr_celeba.txt)");
  const auto flags = std::make_shared<ShowFlags>();
  CLI::App& list = *group.add_subcommand("list", "The built-in graphs");
  add_json_flag(list, flags->json);

  CLI::App& show = *group.add_subcommand("show", "A graph as the program reads it");
  show.add_option("graph", flags->graph, "A graph's file, or a built-in graph")
      ->required()
      ->type_name("G");
  CLI::Option* format =
      show.add_option("--format", flags->format, "Default: by the ending of --out, else text")
          ->check(CLI::IsMember({"text", "json", "dot", "svg"}).description(""))
          ->type_name("text|json|dot|svg");
  add_json_flag(show, flags->json)->excludes(format);
  show.add_option("--out", flags->out, "Default: stdout")->type_name("FILE");
  add_node_flags(show, flags->nodes, flags->image_node);
  return {{&list, [flags](const auto& /*parse_again*/) { return list_graphs(flags->json); }},
          {&show, [flags](const auto& /*parse_again*/) { return show_graph(*flags); }},
          add_graph_check(group)};
}

}  // namespace causalgan::app
