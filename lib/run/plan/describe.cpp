#include "causalgan/run/plan/describe.h"

#include <fmt/format.h>

#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/json.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/backend/devices.h"
#include "causalgan/image/figures/grid.h"
#include "causalgan/privacy/release.h"
#include "causalgan/run/plan/footprint.h"
#include "causalgan/run/plan/privacy_advice.h"
#include "causalgan/run/stages.h"

namespace causalgan {
namespace {

/// How many rows of a batch each tower gets, over all ranks.
std::vector<std::int64_t> rows_per_tower(const StageOptions& stage, const Placement& placement) {
  Slice batch;
  batch.count = stage.batch_size;
  std::vector<std::int64_t> rows(placement.ranks.enumerate(placement.towers).count);
  for (int i = 0; i < std::ssize(rows); ++i) rows[i] = batch.part(i, std::ssize(rows)).count;
  return rows;
}

std::string describe_batches(const StageOptions& stage, const Placement& placement) {
  const std::vector<std::int64_t> rows = rows_per_tower(stage, placement);
  return fmt::format(
      "            {}, global batch {} = {} per tower on {} ({}){}", count_of(stage.steps, "step"),
      stage.batch_size,
      rows.front() == rows.back() ? fmt::to_string(rows.front())
                                  : fmt::format("{} or {}", rows.back(), rows.front()),
      count_of(std::ssize(rows), "tower"), list_some(device_names(placement.devices)),
      placement.microbatches > 1 ? fmt::format(", in {} microbatches", placement.microbatches)
                                 : "");
}

void describe_nodes(const Schema& schema, std::vector<std::string>& lines) {
  std::vector<std::string> binary;
  for (const Variable& node : schema) {
    if (node.kind == NodeKind::binary) {
      binary.push_back(node.name);
    } else {
      lines.push_back(fmt::format("            {}: {}", node.name, node.describe()));
    }
  }
  if (!binary.empty())
    lines.push_back(fmt::format("            binary: {}", list_some(binary, 50)));
}

void describe_privacy(const Ledger& planned, std::vector<std::string>& lines) {
  const std::optional<double> epsilon = planned.epsilon();
  if (!planned.flaw().empty()) lines.push_back("privacy     " + planned.statement());
  if (epsilon) {
    lines.push_back(
        fmt::format("{:12}epsilon {} at delta {} in all ({}), for {}, out of about {}",
                    planned.flaw().empty() ? "privacy" : "", format_epsilon(*epsilon),
                    planned.delta, accountant_name(planned.accountant), planned.unit(),
                    count_of(planned.units, planned.group_by.empty() ? "row" : "group")));
  }
  for (const auto& [stage, mechanism, clip] : planned.charges) {
    if (mechanism.steps == 0) continue;
    const std::string what =
        stage != kScmStage && stage != kImageStage
            ? "released once"
            : fmt::format("{} at sample rate {:.3g}, clipped to {}",
                          count_of(mechanism.steps, "update"), mechanism.sample_rate, clip);
    lines.push_back(fmt::format(
        "            {}: {}, with noise {}{}", stage, what, mechanism.noise,
        epsilon ? "; alone, epsilon " +
                      format_epsilon(epsilon_of({&mechanism, 1}, planned.delta, planned.accountant))
                : ""));
  }
}

void describe_stage(const RunPlan& plan, const StageKind& stage, std::vector<std::string>& lines) {
  const std::vector<std::string> own = stage.describe(plan);
  lines.push_back(fmt::format("{:12}{}", stage.name, own.front()));
  if (!stage.is_borrowed(plan.options()) &&
      (stage.options != &RunOptions::scm_stage || plan.options().scm.takes_steps()))
    lines.push_back(describe_batches(plan.options().*stage.options, plan.*stage.placement));
  for (const std::string& line : std::span(own).subspan(1))
    lines.push_back(fmt::format("{:12}{}", "", line));
}

}  // namespace

std::vector<std::string> describe_plan(const RunPlan& plan) {
  const RunOptions& options = plan.options();
  std::int64_t edges = 0;
  for (const Variable& node : plan.record.schema)
    edges += std::ssize(node.parents) - std::ssize(node.proxies);
  std::vector<std::string> lines = {
      fmt::format("run         {}{}", plan.folder.path.string(), plan.resumes ? ", resumed" : ""),
      fmt::format(
          "data        {}: {}{}", options.data, describe_rows(plan.record),
          plan.record.held_out_rows == 0
              ? ""
              : fmt::format(", and {} held out{}",
                            plan.record.held_out_rows == kUncounted
                                ? "others"
                                : fmt::format("{}", fmt::group_digits(plan.record.held_out_rows)),
                            options.holdout ? "" : plan.data.held_out_by()))};
  for (const std::string& origin : plan.data.origins())
    lines.push_back(fmt::format("{:12}{}", "", origin));
  lines.push_back(
      fmt::format("graph       {}: {}, {}", plan.borrowed ? "the controller's" : options.graph,
                  count_of(std::ssize(plan.record.schema), "node"), count_of(edges, "edge")));
  const MixedGraph graph = mixed_graph_of(plan.record.schema);
  std::vector<std::string> arrows;
  for (int n = 0; n < graph.size(); ++n) {
    for (const int parent : graph.parents[n])
      arrows.push_back(graph.names[parent] + " -> " + graph.names[n]);
  }
  if (!arrows.empty()) lines.push_back(fmt::format("{:12}{}", "", list_some(arrows, 5)));
  describe_nodes(plan.record.schema, lines);
  if (has_hidden_causes(plan.record.schema)) {
    std::vector<std::string> pairs;
    for (const auto& [one, other] : causal_graph_of(plan.record.schema).bidirected_edges())
      pairs.push_back(fmt::format("{} <-> {}", one, other));
    lines.push_back(fmt::format("{:12}hidden causes: {}", "", list_some(pairs)));
  }
  for (const std::vector<int>& set : related_roots(plan.record.schema)) {
    std::vector<std::string> names;
    names.reserve(set.size());
    for (const int root : set) names.push_back(plan.record.schema[root].name);
    lines.push_back(
        fmt::format("{:12}roots that are drawn together, though setting one moves no other: {}", "",
                    list_some(names)));
  }
  if (!options.image_node.empty()) {
    Schema shown = plan.record.schema;
    std::erase_if(shown, [](const Variable& node) { return !node.conditions_image; });
    lines.push_back(
        fmt::format("            the image depends on {}", list_some(variable_names(shown))));
  }
  if (plan.ranks.count > 1) {
    const std::vector<int> machines = plan.ranks.gather(plan.ranks.machine);
    lines.push_back(fmt::format(
        "ranks       {} on {}; rank 0 has {} and the devices named below", plan.ranks.count,
        count_of(std::ssize(std::set(machines.begin(), machines.end())), "machine"),
        count_of(plan.record.invocation.threads, "thread")));
  }

  for (const StageKind& stage : stages_of(options)) describe_stage(plan, stage, lines);
  if (plan.privacy) describe_privacy(plan.privacy->planned, lines);
  const Footprint footprint = estimate_footprint(plan);
  lines.push_back(fmt::format(
      "needs       about {} of memory; on disk {} for the run{}", format_bytes(footprint.memory),
      format_bytes(footprint.run),
      options.images ? " and " + format_bytes(footprint.cache) + " for the image cache" : ""));
  return lines;
}

std::string plan_to_json(const RunPlan& plan) {
  auto json = nlohmann::ordered_json::parse(to_json_text(plan.record));
  json["run"] = plan.folder.path.string();
  json["origins"] = plan.data.origins();
  json["ranks"] = plan.ranks.count;
  const Footprint footprint = estimate_footprint(plan);
  json["estimated_bytes"] = {
      {"memory", footprint.memory}, {"run", footprint.run}, {"cache", footprint.cache}};
  if (plan.privacy) {
    json["privacy"] = nlohmann::ordered_json::parse(plan.privacy->planned.to_json_text());
    json["budget_warnings"] = budget_warnings(plan);
  }
  for (const StageKind& kind : trained_stages_of(plan.options())) {
    const StageOptions& stage = plan.options().*kind.options;
    const Placement& placement = plan.*kind.placement;
    json["stages"][kind.name] = {{"steps", stage.steps},
                                 {"global_batch", stage.batch_size},
                                 {"tower_batches", rows_per_tower(stage, placement)},
                                 {"devices", device_names(placement.devices)}};
  }
  return dump_json(json);
}

Image preview_images(const RunPlan& plan) {
  constexpr std::size_t kShown = 64;
  const LoadedData* data = plan.data.disclosed();
  if (data == nullptr)
    throw InputError(
        "--preview shows real pictures, which a private run never writes. Use it with --dry-run "
        "and no privacy flag.");
  const std::size_t count = std::min(kShown, data->rows.size());
  Panel panel{"what the networks see", {}};
  for (std::size_t i = 0; i < count; ++i) {
    const std::int64_t row = data->rows[i * data->rows.size() / count];
    panel.images.push_back(load_framed(*data->images, row, plan.framing()));
  }
  return draw_grid({&panel, 1});
}

}  // namespace causalgan
