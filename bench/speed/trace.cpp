#include "bench/speed/trace.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/editor/objective.h"
#include "causalgan/image/gan/causal_gan.h"
#include "causalgan/image/gan/modulated/modulated_gan.h"
#include "causalgan/image/gan/modulated/modulated_networks.h"
#include "causalgan/scm/mechanisms/objective.h"

namespace causalgan {
namespace {

nlohmann::json describe_scm(const ScmObjective& objective) {
  nlohmann::json model = {{"penalty_weight", objective.options.penalty_weight},
                          {"soft_noise", objective.model.wgan_noise}};
  for (const Variable& node : objective.model.schema)
    model["nodes"].push_back({{"name", node.name}, {"parents", node.parents}});
  return model;
}

nlohmann::json describe_images(const ImageObjective& objective) {
  const GanOptions& options = objective.options;
  nlohmann::json model = {
      {"labeler_weight", options.labeler_weight}, {"altered_share", options.altered_share},
      {"labeler_noise", options.labeler_noise},   {"variety_weight", options.variety_weight},
      {"variety_limit", options.variety_limit},
  };
  for (const Margin& margin : {options.image_margin, options.label_margin, options.third_margin})
    model["margins"].push_back({margin.ratio, margin.rate});
  if (const auto* gan = dynamic_cast<const CausalGan*>(&objective))
    model["penalty_weight"] = gan->penalty_weight(4);
  if (const auto* gan = dynamic_cast<const ModulatedGan*>(&objective)) {
    const auto& own = gan->options.own<ModulatedOptions>();
    model.update({{"penalty_weight", gan->penalty_weight(4)},
                  {"altered_every", gan->altered_every},
                  {"guide_weight", own.guide_weight},
                  {"artefact_weight", own.artefact_weight},
                  {"most_augmentation", own.most_augmentation},
                  {"rows", gan->data.labels.rows()}});
  }
  return model;
}

nlohmann::json describe_editor(const EditorObjective& objective) {
  return {{"penalty_weight", objective.penalty_weight(4)},
          {"size_weight", objective.options.size_weight}};
}

nlohmann::json describe(const Objective& objective) {
  const auto* editor = dynamic_cast<const EditorObjective*>(&objective);
  const auto* scm = dynamic_cast<const ScmObjective*>(&objective);
  nlohmann::json model = editor != nullptr ? describe_editor(*editor)
                         : scm != nullptr
                             ? describe_scm(*scm)
                             : describe_images(dynamic_cast<const ImageObjective&>(objective));
  model["phases"] = objective.phases.size();
  for (const ParameterGroup& group : objective.groups) {
    model["adam"][group.name] = {{"lr", group.adam.rate},
                                 {"betas", {group.adam.beta1, group.adam.beta2}},
                                 {"eps", group.adam.epsilon}};
    model["soap"][group.name] = group.adam.soap;
    for (const Parameter& parameter : group.layout.parameters())
      model["rates"][group.name][parameter.name] = parameter.rate;
  }
  return model;
}

void add_state(const Objective& objective, std::int64_t step, TensorFile& file) {
  for (const ParameterGroup& group : objective.groups) {
    const std::string prefix = fmt::format("{}/{}/", step, group.name);
    for (const auto& [name, flat] : {std::pair("weights/", group.weights),
                                     {"first_moment/", group.first_moment},
                                     {"second_moment/", group.second_moment},
                                     {"average/", group.ema}}) {
      if (flat.defined()) file.put(prefix + name, group.layout, copy_of(flat, at::kCPU));
    }
    if (const std::optional<Eigenbases>& soap = group.eigenbases) {
      file.put(prefix + "basis/", soap->layout, copy_of(soap->bases, at::kCPU));
      file.put(prefix + "covariance/", soap->layout, copy_of(soap->covariances, at::kCPU));
    }
    file.metadata[prefix + "updates"] = std::to_string(group.updates);
  }
  if (objective.adaptive_state.defined())
    file.tensors[fmt::format("{}/steering", step)] = copy_of(objective.adaptive_state, at::kCPU);
}

/// One that loads its inputs as tensors. The fused ones draw the same values as they go.
std::unique_ptr<Replica> staged_replica(const Objective& objective) {
  ReplicaState state{{}, objective.adaptive_state, {}};
  for (const ParameterGroup& group : objective.groups) state.weights.push_back(group.weights);
  const auto* scm = dynamic_cast<const ScmObjective*>(&objective);
  if (scm == nullptr) return objective.make_replica(state);
  return make_paper_autograd_replica(*scm, state);
}

void add_inputs(Workload& workload, std::int64_t step, TensorFile& file) {
  const std::unique_ptr<Replica> replica = staged_replica(workload.objective());
  for (std::size_t phase = 0; phase < workload.objective().phases.size(); ++phase) {
    RealBatch store;
    const auto [real, generated] = replica->load(workload.towers().batch(step, phase, store));
    for (const auto& [term, inputs] : {std::pair("real", real), {"generated", generated}}) {
      for (std::size_t i = 0; i < inputs.size(); ++i)
        file.tensors[fmt::format("{}/{}/{}/{:02}", step, phase, term, i)] =
            inputs[i].to(at::kFloat);
    }
  }
}

}  // namespace

void write_trace(Workload& workload, const fs::path& path) {
  TensorFile file;
  file.metadata["model"] = describe(workload.objective()).dump();
  for (std::int64_t step = 0; step < 6;) {
    step = workload.step();
    workload.towers().settle();
    if (step >= 3) add_state(workload.objective(), step, file);
    if (step >= 4) add_inputs(workload, step, file);
  }
  file.save(path);
}

}  // namespace causalgan
