#include "causalgan/run/store/record.h"

#include <algorithm>
#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"
#include "causalgan/run/options/option_json.h"
#include "causalgan/run/options/training_options.h"
#include "causalgan/run/stages.h"

namespace causalgan {
namespace {

using Json = nlohmann::ordered_json;

Json schema_graph_to_json(const Schema& schema) {
  const MixedGraph graph = mixed_graph_of(schema);
  Json json = {{"nodes", graph.names}, {"edges", Json::array()}};
  for (int n = 0; n < graph.size(); ++n) {
    for (const int parent : graph.parents[n])
      json["edges"].push_back(Json::array({graph.names[parent], graph.names[n]}));
    for (const int sibling : graph.siblings[n]) {
      if (sibling < n)
        json["bidirected"].push_back(Json::array({graph.names[sibling], graph.names[n]}));
    }
  }
  for (const std::vector<int>& set : related_roots(schema)) {
    Json& names = json["related_roots"].emplace_back();
    for (const int root : set) names.push_back(graph.names[root]);
  }
  return json;
}

/// Lets each node's mechanism read its proxies too, which follow from the siblings.
void add_proxies(Schema& schema) {
  for (Variable& node : schema) {
    std::ranges::sort(node.parents);
    std::ranges::sort(node.siblings);
  }
  const MixedGraph graph = mixed_graph_of(schema);
  const NodeSet all = graph.all();
  for (int n = 0; Variable& node : schema) {
    node.parents = graph.blanket(n, all);
    std::ranges::set_difference(node.parents, graph.parents[n++], std::back_inserter(node.proxies));
  }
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
    if (!node.traits.is_plain()) json["traits"] = traits_text(node.traits);
    if (node.decimals >= 0) json["decimals"] = node.decimals;
    if (!node.traits.outliers.empty()) json["outliers"] = node.traits.outliers;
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
    node.decimals = std::clamp(json.value("decimals", -1), -1, 15);
    node.traits = parse_traits(json.value("traits", ""));
    node.traits.outliers = json.value("outliers", std::vector<double>());
    std::ranges::sort(node.traits.outliers);
  }
  const bool sound = node.kind == NodeKind::binary ? node.levels.size() == 2
                     : node.is_discrete()
                         ? !node.levels.empty() && node.levels.size() <= kMostLevels + 1
                         : node.scale > 0 && node.range.low <= node.range.high;
  if (!sound) throw InputError(R"(node "{}" has levels or a range that it cannot have)", node.name);
  return node;
}

Schema schema_from_json(const Json& json) {
  Schema schema;
  std::set<std::string> names;
  for (const Json& node : json.at("nodes")) {
    schema.push_back(node_from_json(node));
    if (!names.insert(schema.back().name).second)
      throw InputError(R"(it has two nodes named "{}")", schema.back().name);
  }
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
    const auto index = static_cast<int>(parent - schema.begin());
    if (std::ranges::count(child->parents, index) > 0)
      throw InputError("it has the edge {} twice", edge.dump());
    child->parents.push_back(index);
  }
  for (const Json& edge : json.at("graph").value("bidirected", Json::array())) {
    const auto earlier = find(edge.at(0));
    const auto later = find(edge.at(1));
    if (later == schema.end() || earlier >= later ||
        std::ranges::count(later->siblings, earlier - schema.begin()) > 0)
      throw InputError("the bidirected edge {} is repeated, or does not join a node to a later one",
                       edge.dump());
    earlier->siblings.push_back(static_cast<int>(later - schema.begin()));
    later->siblings.push_back(static_cast<int>(earlier - schema.begin()));
  }
  if (has_hidden_causes(schema)) add_proxies(schema);
  std::vector<std::vector<int>> sets;
  for (const Json& set : json.at("graph").value("related_roots", Json::array())) {
    std::vector<int>& roots = sets.emplace_back();
    for (const Json& name : set) {
      const auto root = find(name);
      if (root == schema.end() || !root->parents.empty() || !root->siblings.empty() ||
          names.erase(root->name) == 0 || (!roots.empty() && root - schema.begin() < roots.back()))
        throw InputError("the related roots {} are not roots, each once and in order", set.dump());
      roots.push_back(static_cast<int>(root - schema.begin()));
    }
  }
  relate_roots(schema, sets);
  return schema;
}

int format_of(const RunRecord& record) {
  const PrivacyOptions& privacy = record.options.privacy;
  if ((privacy.is_on() && privacy.revision > 2) || !record.options.scm.paper_wgan ||
      record.options.dataset.reads_as_meant())
    return 3;
  const RunOptions& options = record.options;
  if (options.images && (options.gan.soap || (options.has_editor && options.editor.soap))) return 3;
  const bool is_private_anew =
      options.privacy.is_on() && (options.privacy.revision > 1 || options.has_start() ||
                                  (options.holds_out_by_name && options.holdout > 0));
  return options.dataset.has_flags() || is_private_anew || !options.init_run.empty() ||
                 (options.images && options.gan.model == ImageModel::modulated)
             ? 2
             : 1;
}

}  // namespace

std::string to_json_text(const RunRecord& record) {
  Json nodes = Json::array();
  for (const Variable& node : record.schema) nodes.push_back(node_to_json(node));
  Json json = {{"format_version", format_of(record)}, {"program_version", version()}};
  RunOptions options = record.options;
  Invocation invocation = record.invocation;
  write_options(declare_training_options(options, invocation), json);
  json["data"] = {{"rows", record.rows},
                  {"held_out_rows", record.held_out_rows},
                  {"labels_hash", record.labels_hash}};
  json["graph"] = schema_graph_to_json(record.schema);
  json["nodes"] = nodes;
  if (record.held_out_rows == kUncounted) json["data"]["held_out_rows"] = nullptr;
  if (record.labels_hash.empty()) json["data"].erase("labels_hash");
  if (!record.images_hash.empty()) json["data"]["pictures_hash"] = record.images_hash;
  if (record.exported) json["exported"] = true;
  try {
    return json.dump(2) + '\n';
  } catch (const Json::type_error& error) {
    throw InputError(
        "a node's name, a level or a path is not UTF-8. Save the graph and the table as UTF-8. "
        "({})",
        plain_message(error));
  }
}

std::string describe_rows(const RunRecord& record) {
  const RunOptions& options = record.options;
  if (!options.privacy.is_on() || options.privacy.revision < 3) return count_of(record.rows, "row");
  return "about " + count_of(record.rows, options.group_by.empty() ? "row" : "group");
}

void require_complete(const RunOptions& options) {
  require_valid(options);
  for (const StageKind& stage : trained_stages_of(options)) {
    const StageOptions& chosen = options.*stage.options;
    if (chosen.steps == 0 || chosen.batch_size == 0)
      throw InputError("the {} stage needs at least 1 step and 1 row in a batch", stage.name);
  }
  if (options.images && (options.gan.image_size == 0 || options.gan.channels == 0))
    throw InputError("the image stage needs an image size and a number of channels");
}

RunRecord parse_record(const std::string& text, const std::string& source) try {
  const Json json = parse_json(text);
  if (const Json& format = json.at("format_version");
      !format.is_number_integer() || format < 1 || format > kRunFormat) {
    throw InputError(
        "it has format {}, but this program reads formats up to {}. Use a newer causalgan.",
        format.dump(), kRunFormat);
  }
  RunRecord record;
  // A run from before these options existed goes on without what they add.
  record.options.infers_traits = false;
  record.options.holds_out_by_name = false;
  record.options.privacy.revision = 1;
  record.options.dataset.revision = 1;
  record.options.fit = Fit::crop;
  record.options.scm.table_cells = 0;
  record.options.scm.fits_exactly = false;
  record.options.scm.replicates = 0;
  record.options.editor.soap = false;
  read_options(declare_run_options(record.options), json);
  require_complete(record.options);
  record.schema = schema_from_json(json);
  const Json& data = json.at("data");
  record.rows = count_in(data, "rows", 1);
  if (data.contains("held_out_rows"))
    record.held_out_rows =
        data["held_out_rows"].is_null() ? kUncounted : count_in(data, "held_out_rows", 0);
  record.labels_hash = data.value("labels_hash", "");
  record.images_hash = data.value("pictures_hash", "");
  // The run may have moved to a machine that lacks its cache.
  const std::string cache = json.value(Json::json_pointer("/invocation/cache_dir"), "");
  if (std::error_code absent; fs::is_directory(cache, absent)) record.invocation.cache_dir = cache;
  record.invocation.checkpoint =
      json.value(Json::json_pointer("/invocation/checkpoint"), std::int64_t{0});
  record.exported = json.value("exported", false);
  return record;
} catch (const std::exception& error) {
  throw InputError("cannot use {}: {}", source, plain_message(error));
}

RunRecord read_record(const RunFolder& folder, const Ranks& ranks) {
  if (ranks.leads() && !folder.holds_run()) {
    throw InputError("{} is not a run: {}", folder.path.string(),
                     fs::exists(folder.path) ? "it has no run.json" : "it does not exist");
  }
  return parse_record(ranks.broadcast(ranks.leads() ? read_text_file(folder.record()) : ""),
                      folder.record().string());
}

}  // namespace causalgan
