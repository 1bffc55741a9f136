#include "causalgan/scm/checks/graph_check.h"
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <ranges>
#include "causalgan/core/text.h"
#include "causalgan/run/plan/loading.h"
#include "causalgan/run/use/command_options.h"
#include "commands.h"
#include "console.h"
#include "flags.h"

namespace causalgan::app {
namespace {

struct CheckFlags {
  RunOptions options;
  Invocation invocation;
  double level = 0.05;
  bool strict = false;
  bool json = false;
};

std::string check_json(const Labels& data, const GraphCheck& check, double level) {
  using Json = nlohmann::ordered_json;
  const auto name = [&](int n) { return data.schema[n].name; };
  Json json = {{"rows", data.rows()},
               {"level", level},
               {"tests", check.tests},
               {"violations", Json::array()},
               {"missing_edges", Json::array()}};
  for (const auto& [earlier, later, given, dependence] : check.violations) {
    std::vector<std::string> names;
    std::ranges::transform(given, std::back_inserter(names), name);
    json["violations"].push_back({{"nodes", Json::array({name(earlier), name(later)})},
                                  {"given", names},
                                  {"size", dependence.size},
                                  {"p_value", dependence.p_value}});
  }
  for (const Violation& edge : check.missing)
    json["missing_edges"].push_back(Json::array({name(edge.earlier), name(edge.later)}));
  if (check.counted_tvd) json["tvd"] = *check.counted_tvd;
  return json_text(json);
}

std::string check_text(const Labels& data, const GraphCheck& check, double level) {
  constexpr std::size_t kShown = 25;
  std::string text = check.tests == 0
                         ? "The graph implies no independence, so the data cannot contradict it.\n"
                         : fmt::format(
                               "Of {} that the graph implies, {} fail on {}.\nWith a right graph, "
                               "the chance that any fails is {} at most.\n",
                               count_of(check.tests, "independence"), check.violations.size(),
                               count_of(data.rows(), "row"), level);
  const auto add_list = [&](const char* title, const std::vector<Violation>& list,
                            const auto& describe) {
    if (!list.empty()) text += fmt::format("\n{}\n", title);
    for (const Violation& item : list | std::views::take(kShown))
      text += fmt::format("  {}\n", describe(item));
    if (list.size() > kShown)
      text += fmt::format("  and {} more, which --json lists\n", list.size() - kShown);
  };
  add_list("The largest first:", check.violations,
           [&](const Violation& v) { return v.describe(data.schema); });
  add_list(
      "These edges are probably missing. Each could also run the other way, or stand for a common "
      "cause:",
      check.missing, [&](const Violation& v) {
        return fmt::format("{} -> {} (size {:.2f})", data.schema[v.earlier].name,
                           data.schema[v.later].name, v.dependence.size);
      });
  if (check.counted_tvd)
    text += fmt::format("\nTables counted along this graph have a TVD of {:.3f} from the data.\n",
                        *check.counted_tvd);
  return text;
}

ExitCode run_check(CheckFlags flags) {
  flags.options.images = false;
  flags.options.holdout = 0;
  if (flags.options.group_by == kNoGroups) flags.options.group_by.clear();
  // The tests need whole rows.
  if (flags.options.missing == Missing::model) flags.options.missing = Missing::drop;
  const LoadedData loaded = load_data(flags.options, {}, nullptr);
  const Labels& data = loaded.labels;
  const GraphCheck check = check_graph(data, flags.level, loaded.groups);
  print_result(flags.json ? check_json(data, check, flags.level)
                          : check_text(data, check, flags.level));
  return flags.strict && !check.violations.empty() ? kFailed : kDone;
}

}  // namespace

Command add_graph_check(CLI::App& group) {
  const auto flags = std::make_shared<CheckFlags>();
  CLI::App& command =
      *group.add_subcommand("check", "Test the independences that a graph implies against data");
  OptionList options;
  borrow_training_options(options, flags->options, flags->invocation,
                          with_dataset_flags({"graph", "data", "node", "image-node", "missing"}));
  options[0].positional = options[0].required = options[1].required = true;
  const OptionSection section{options};
  section.add(flags->options.group_by,
              {.flag = "group-by",
               .placeholder = "COLUMN",
               .help = "Allow for dependence between rows with equal values in this column, such "
                       "as a patient's"});
  section.add(flags->level, {.flag = "level",
                             .bounds = {1e-12, 0.5},
                             .help = "The chance that any test fails although the graph is right"});
  section.add(flags->strict, {.flag = "strict", .help = "Exit with 1 if an independence fails"});
  declare_threads(section, flags->invocation.threads);
  add_json_option(options, flags->json);
  return {&command, options, [flags](const Settings& /*settings*/) { return run_check(*flags); }};
}

}  // namespace causalgan::app
