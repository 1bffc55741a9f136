#include "causalgan/run/store/edit_scores_file.h"

#include <nlohmann/json.hpp>

#include "causalgan/core/json.h"
#include "causalgan/core/log.h"
#include "causalgan/scm/query/query.h"

namespace causalgan {
namespace {

constexpr std::array kNodeEditFields = {std::pair("effectiveness", &NodeEditScores::effectiveness),
                                        std::pair("on_originals", &NodeEditScores::on_originals),
                                        std::pair("others_kept", &NodeEditScores::others_kept),
                                        std::pair("change", &NodeEditScores::change),
                                        std::pair("reversibility", &NodeEditScores::reversibility)};

constexpr std::array kQualityFields = {
    std::pair("completeness", &EditQuality::completeness),
    std::pair("feature_completeness", &EditQuality::feature_completeness),
    std::pair("realism", &EditQuality::realism)};

}  // namespace

void put_edit_quality(nlohmann::ordered_json& object, const EditQuality& quality) {
  for (const auto& [key, field] : kQualityFields) put_measured(object, key, quality.*field);
}

nlohmann::ordered_json edit_scores_json(const Schema& schema, const RealEditScores& scores) {
  nlohmann::ordered_json json = {{"pictures", scores.images},
                                 {"unseen", scores.are_unseen},
                                 {"composition", scores.composition},
                                 {"warnings", scores.warnings}};
  for (const NodeEditScores& node : scores.nodes) {
    nlohmann::ordered_json& own = json["nodes"][schema[node.node].name];
    for (const auto& [key, field] : kNodeEditFields) own[key] = node.*field;
    for (const auto& [to, quality] : node.directions) {
      own["to"][to]["pictures"] = quality.images;
      put_edit_quality(own["to"][to], quality);
    }
  }
  return json;
}

void save_edit_scores(const RunFolder& folder, const Schema& schema, const RealEditScores& scores) {
  make_folder(folder.samples());
  write_file_atomically(folder.edit_sheet(), encode_png(scores.sheet));
  write_file_atomically(folder.edit_scores(), dump_json(edit_scores_json(schema, scores)) + '\n');
}

std::optional<RealEditScores> read_edit_scores(const RunFolder& folder, const Schema& schema) try {
  if (!fs::exists(folder.edit_scores())) return std::nullopt;
  const nlohmann::ordered_json json = parse_json(read_file(folder.edit_scores()));
  RealEditScores scores;
  scores.images = json.at("pictures");
  scores.are_unseen = json.value("unseen", false);
  scores.composition = json.at("composition");
  json.at("warnings").get_to(scores.warnings);
  for (const auto& [name, values] : json.at("nodes").items()) {
    NodeEditScores& node =
        scores.nodes.emplace_back(NodeEditScores{find_node(schema, "nodes", name)});
    for (const auto& [key, field] : kNodeEditFields)
      node.*field = values.at(key).is_null() ? NAN : values.at(key).get<double>();
    const auto directions = values.value("to", nlohmann::ordered_json::object());
    for (const auto& [to, figures] : directions.items()) {
      EditQuality quality{figures.at("pictures")};
      for (const auto& [key, field] : kQualityFields) quality.*field = get_measured(figures, key);
      node.directions.push_back({to, quality});
    }
  }
  return scores;
} catch (const std::exception& error) {
  log_warning("{} is damaged, and is left out: {}", folder.edit_scores().string(),
              plain_message(error));
  return std::nullopt;
}

}  // namespace causalgan
