#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "causalgan/engine/nn/description.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/graph/writers.h"
#include "causalgan/image/editor/editor.h"
#include "causalgan/run/use/command_options.h"
#include "commands.h"
#include "console.h"
#include "flags.h"
#include "open_runs.h"

namespace causalgan::app {
namespace {

using Description = nlohmann::ordered_json;

struct DescribeFlags {
  RunChoice run;
  bool networks = false;
  bool json = false;
};

Description node_description(const Variable& node) {
  Description json = {{"name", node.name},
                      {"kind", kind_name(node.kind)},
                      {"conditions_image", node.conditions_image}};
  if (node.is_discrete()) {
    json["levels"] = node.levels;
    return json;
  }
  json["range"] = {node.range.low, node.range.high};
  json["mean"] = node.mean;
  json["scale"] = node.scale;
  if (node.traits.step > 0) json["step"] = node.traits.step;
  if (node.traits.is_date) json["is_date"] = true;
  constexpr float kFar = std::numeric_limits<float>::max();
  json["generator_limits"] = {node.winsorized(-kFar), node.winsorized(kFar)};
  json["editor_limits"] = {node.winsorized(editable_value(node, -kFar)),
                           node.winsorized(editable_value(node, kFar))};
  return json;
}

Description network_description(const Network& network) {
  Description json = {{"output", static_cast<std::size_t>(network.current())}};
  for (const auto& [name, parameters, settings, inputs] : network.describe()) {
    json["steps"].push_back({{"operation", name},
                             {"inputs", inputs},
                             {"parameters", parameters},
                             {"settings", settings}});
  }
  return json;
}

Description generator_description(const Generator& generator) {
  Description json = network_description(generator.network);
  GanOptions options = generator.options;
  json["noise_size"] = options.noise_size;
  json["noise"] = options.paper ? "uniform" : "normal";
  options.label_noise = false;
  options.noise_size = 0;
  json["binary_features"] =
      values_of(generator_input(Schema(1), std::array{0.0F, 1.0F}, options, [](std::int64_t row) {
        return Random(0, Purpose::sampled_image_noise, 0, row);
      }));
  return json;
}

ExitCode run_describe(const DescribeFlags& flags) {
  const TrainedRun& run = opened_run(flags.run, flags.networks);
  const Schema& schema = run.record.schema;
  const GanOptions& gan = run.record.options.gan;
  Description json = {{"rows", run.record.rows}};
  std::string text;
  for (const Variable& node : schema) {
    json["nodes"].push_back(node_description(node));
    text += fmt::format("{}: {}\n", node.name, node.describe());
  }
  const CausalGraph graph = causal_graph_of(schema);
  json["graph"] = Description::parse(graph_to_json(graph));
  json["graph"]["dot"] = graph_to_dot(graph);
  if (run.record.options.images) {
    json["pictures"] = {
        {"height", gan.height()}, {"width", gan.image_size}, {"channels", gan.channels}};
    text += fmt::format("The pictures are {} x {}, {}.\n", gan.image_size, gan.height(),
                        gan.channels == 1 ? "grey" : "in colour");
  }
  if (flags.networks) json["generator"] = generator_description(run.images());
  if (run.editor) {
    json["editor"] = network_description(run.editor->network);
    json["editor"]["faint_change"] = kFaintChange;
  }
  add_statement(json, run.ledger);
  print_result(flags.json ? json_text(json) : text);
  return kDone;
}

}  // namespace

Command add_describe(CLI::App& app) {
  const auto flags = std::make_shared<DescribeFlags>();
  CLI::App& command =
      *app.add_subcommand("describe", "Show a run's nodes, its pictures' shape and its networks");
  OptionList options = declare_run_choice(flags->run);
  OptionSection{options}.add(
      flags->networks,
      {.flag = "networks",
       .help = "Add the steps of the generator and the editor, from which another framework can "
               "rebuild them",
       .needs = {"json"}});
  add_json_option(options, flags->json);
  command.footer(R"(Examples:
  causalgan describe runs/001
  causalgan describe runs/001 --networks --json)");
  return {&command, options,
          [flags](const Settings& /*settings*/) { return run_describe(*flags); }};
}

}  // namespace causalgan::app
