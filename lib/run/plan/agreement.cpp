#include "causalgan/run/plan/agreement.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "causalgan/run/stages.h"

namespace causalgan {

void require_agreement(const RunPlan& plan) {
  if (plan.ranks.count == 1) return;
  auto json = nlohmann::json::parse(to_json_text(plan.record));
  for (const char* path : {"graph", "data", "controller_run"}) json["options"].erase(path);
  json.erase("invocation");

  // In the order of cause and effect: other data would change the defaults that depend on it.
  for (const char* part : {"program_version", "graph", "data", "nodes", "options"}) {
    std::map<std::string, std::string> facts;
    const nlohmann::json leaves = json[part].flatten();
    for (const auto& [path, value] : leaves.items()) {
      std::string name = part + path;
      std::ranges::replace(name, '/', '.');
      facts[name] = value.dump();
    }
    plan.ranks.require_same(facts);
  }
  plan.data.require_same(plan.ranks);
  std::map<std::string, std::string> facts = {
      {"--precision", precision_name(plan.image_placement.precision)}};
  for (const StageKind& stage : stages_of(plan.options())) {
    facts[fmt::format("the {} stage's device", stage.name)] =
        (plan.*stage.placement).on_cpu() ? "cpu" : "cuda";
  }
  plan.ranks.require_same(facts);
}

}  // namespace causalgan
