#include "run/store/record.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/version.h"

template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(ordered_json& json, const std::optional<T>& value) {
    json = value ? ordered_json(*value) : ordered_json();
  }
  static void from_json(const ordered_json& json, std::optional<T>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.get<T>());
  }
};

namespace causalgan {

// NOLINTBEGIN(modernize-avoid-c-arrays): these macros expand to them
NLOHMANN_JSON_SERIALIZE_ENUM(Fit,
                             {{Fit::crop, "crop"}, {Fit::pad, "pad"}, {Fit::stretch, "stretch"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ControllerLoss, {{ControllerLoss::hybrid, "hybrid"},
                                              {ControllerLoss::wgan_gp, "wgan-gp"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ControllerStep, {{ControllerStep::automatic, "auto"},
                                              {ControllerStep::fused, "fused"},
                                              {ControllerStep::autograd, "autograd"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Precision, {{Precision::fp32, "fp32"},
                                         {Precision::tf32, "tf32"},
                                         {Precision::bf16, "bf16"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Missing, {{Missing::error, "error"},
                                       {Missing::drop, "drop"},
                                       {Missing::level, "level"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Preset, {{Preset::standard, "default"}, {Preset::paper, "paper"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Resize, {{Resize::area, "area"},
                                      {Resize::bilinear, "bilinear"},
                                      {Resize::bicubic, "bicubic"},
                                      {Resize::nearest, "nearest"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ImageModel,
                             {{ImageModel::dcgan, "dcgan"}, {ImageModel::began, "began"}})
NLOHMANN_JSON_SERIALIZE_ENUM(LabelLossKind, {{LabelLossKind::cross_entropy, "cross-entropy"},
                                             {LabelLossKind::swapped, "swapped"},
                                             {LabelLossKind::squared, "squared"},
                                             {LabelLossKind::absolute, "absolute"}})
NLOHMANN_JSON_SERIALIZE_ENUM(AdversarialLoss, {{AdversarialLoss::non_saturating, "non-saturating"},
                                               {AdversarialLoss::minimax, "minimax"},
                                               {AdversarialLoss::both, "both"}})
NLOHMANN_JSON_SERIALIZE_ENUM(LabelInput,
                             {{LabelInput::logits, "logits"}, {LabelInput::labels, "labels"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Accountant, {{Accountant::prv, "prv"}, {Accountant::rdp, "rdp"}})
// NOLINTEND(modernize-avoid-c-arrays)

// An option that a file lacks keeps its default, so that options can be added within a format.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Window, low, high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Margin, ratio, rate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PrivacyOptions, epsilon, delta, noise, clip,
                                                controller_share, accountant, insecure_seed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StageOptions, steps, batch_size, log_every,
                                                checkpoint_every)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ControllerOptions, loss, step, node_width,
                                                critic_width, rate, critic_rate, penalty_weight,
                                                likelihood_weight, node_layers, critic_layers, soft,
                                                critic_updates, stop_tvd, stop_after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(
    GanOptions, image_size, channels, width, noise_size, generator_rate, discriminator_rate,
    penalty_weight, labeler_weight, anti_labeler_weight, anti_labeler_decay, altered_share,
    average_decay, model, paper, discriminator_width, beta1, beta2, halving_steps, label_loss,
    round_labels, discriminator_updates, adversarial_loss, label_input, label_noise, code_size,
    image_margin, label_margin, third_margin, has_third_margin, decoder_reads_labels, labeler_noise,
    variety_weight, variety_limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunOptions, images, graph, data, nodes, image_node,
                                                controller_run, seed, controller_stage, controller,
                                                image_stage, gan, crop, flip, fit, window, missing,
                                                skip_bad_images, holdout, group_by, preset, resize,
                                                figures_every, privacy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Invocation, resume, epochs, minutes, devices,
                                                  towers, threads, microbatches, precision, capture,
                                                  cache_dir)

namespace {

using Json = nlohmann::ordered_json;

Json schema_graph_to_json(const Schema& schema) {
  Json edges = Json::array();
  for (const Variable& node : schema) {
    for (const int parent : node.parents)
      edges.push_back(Json::array({schema[parent].name, node.name}));
  }
  return {{"nodes", variable_names(schema)}, {"edges", edges}};
}

Json node_to_json(const Variable& node) {
  Json json = {{"name", node.name}, {"kind", kind_name(node.kind)}};
  if (!node.conditions_image) json["conditions_image"] = false;
  if (node.is_discrete()) {
    json["levels"] = node.levels;
  } else {
    json["range"] = {node.range.low, node.range.high};
    json["mean"] = node.mean;
    json["scale"] = node.scale;
  }
  return json;
}

Variable node_from_json(const Json& json) {
  Variable node;
  node.name = json.at("name");
  node.conditions_image = json.value("conditions_image", true);
  node.kind = parse_kind(json.at("kind").get<std::string>());
  if (node.is_discrete()) {
    json.at("levels").get_to(node.levels);
  } else {
    node.range = {json.at("range").at(0), json.at("range").at(1)};
    node.mean = json.at("mean");
    node.scale = json.at("scale");
  }
  const bool sound = node.is_discrete()
                         ? node.levels.size() >= (node.kind == NodeKind::binary ? 2U : 1U)
                         : node.scale > 0 && node.range.low <= node.range.high;
  if (!sound) throw InputError(R"(node "{}" has no possible value)", node.name);
  return node;
}

Schema schema_from_json(const Json& json) {
  Schema schema;
  for (const Json& node : json.at("nodes")) schema.push_back(node_from_json(node));
  if (std::ranges::none_of(schema, &Variable::conditions_image))
    throw InputError("it has no nodes");
  const auto find = [&](const Json& name) {
    return std::ranges::find(schema, name.get<std::string>(), &Variable::name);
  };
  for (const Json& edge : json.at("graph").at("edges")) {
    const auto parent = find(edge.at(0));
    const auto child = find(edge.at(1));
    if (child == schema.end() || parent >= child) {
      throw InputError("the edge {} does not lead from a node to a later one", edge.dump());
    }
    child->parents.push_back(static_cast<int>(parent - schema.begin()));
  }
  return schema;
}

}  // namespace

std::string to_json_text(const RunRecord& record) {
  Json nodes = Json::array();
  for (const Variable& node : record.schema) nodes.push_back(node_to_json(node));
  Json json = {{"format_version", kRunFormat},
               {"program_version", version()},
               {"options", record.options},
               {"invocation", record.invocation},
               {"data",
                {{"rows", record.rows},
                 {"held_out_rows", record.held_out_rows},
                 {"labels_hash", record.labels_hash}}},
               {"graph", schema_graph_to_json(record.schema)},
               {"nodes", nodes}};
  if (record.labels_hash.empty()) json["data"].erase("labels_hash");
  if (!record.pictures_hash.empty()) json["data"]["pictures_hash"] = record.pictures_hash;
  if (record.exported) json["exported"] = true;
  try {
    return json.dump(2) + '\n';
  } catch (const Json::type_error& error) {
    throw InputError(
        "a node's name, a level or a path is not UTF-8. Save the graph and the table as UTF-8. "
        "({})",
        error.what());
  }
}

RunRecord read_record(const RunFolder& folder, const Ranks& ranks) {
  if (ranks.leads() && !folder.holds_run()) {
    throw InputError("{} is not a run: {}", folder.path.string(),
                     fs::exists(folder.path) ? "it has no run.json" : "it does not exist");
  }
  const std::string text = ranks.broadcast(ranks.leads() ? read_text_file(folder.record()) : "");
  try {
    const Json json = Json::parse(text);
    if (const Json& format = json.at("format_version"); format != kRunFormat) {
      throw InputError("it has format {}, but this program reads format {}. Use a newer causalgan.",
                       format.dump(), kRunFormat);
    }
    return {json.at("options").get<RunOptions>(),
            {},
            schema_from_json(json),
            json.at("data").at("rows"),
            json.at("data").value("labels_hash", ""),
            json.at("data").value("held_out_rows", std::int64_t{0}),
            json.value("exported", false),
            json.at("data").value("pictures_hash", "")};
  } catch (const std::exception& error) {
    throw InputError("cannot use {}: {}", folder.record().string(), error.what());
  }
}

}  // namespace causalgan
