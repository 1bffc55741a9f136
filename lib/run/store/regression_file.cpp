#include "causalgan/run/store/regression_file.h"

#include "causalgan/causalgan.h"
#include "causalgan/core/json.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/mechanisms/regression.h"

namespace causalgan {
namespace {

constexpr const char* kRegressionsKey = "regressions";
constexpr std::array<std::string_view, 7> kFeatureKinds = {
    "sum", "bend", "logarithm", "product", "match", "lookup", "band"};

std::string tensor_name(const Variable& node) {
  return node.name + ".regression";
}

nlohmann::ordered_json structure_of(const Regression& regression) {
  nlohmann::ordered_json json = {{"reads_network", regression.reads_network},
                                 {"components", regression.form.components},
                                 {"logarithmic", regression.form.logarithmic}};
  for (const auto& [kind, lines, numbers] : regression.features)
    json["features"].push_back({kFeatureKinds.at(static_cast<std::size_t>(kind)), lines, numbers});
  for (const auto& [outputs, features] : regression.predictors)
    json["predictors"].push_back({{"outputs", outputs}, {"features", features}});
  return json;
}

bool are_below(const std::vector<int>& indices, std::int64_t end) {
  return std::ranges::all_of(indices, [&](int i) { return i >= 0 && i < end; });
}

Feature read_feature(const nlohmann::ordered_json& json, std::int64_t lines_before) {
  using enum Feature::Kind;
  const auto* name = std::ranges::find(kFeatureKinds, json.at(0).get<std::string>());
  Feature feature{static_cast<Feature::Kind>(name - kFeatureKinds.begin()), json.at(1), json.at(2)};
  const std::size_t lines = feature.lines.size();
  const std::size_t needed = feature.kind == product     ? 0
                             : feature.kind == logarithm ? lines + 2
                             : feature.kind == match     ? lines
                                                         : lines + 1;
  if (name == kFeatureKinds.end() || feature.numbers.size() < needed ||
      !are_below(feature.lines, lines_before))
    throw InputError("{} is no feature", json.dump());
  return feature;
}

Regression read_regression(const nlohmann::ordered_json& json, const at::Tensor& fits,
                           const ScmModel& model, int node) {
  const std::int64_t components = count_in(json, "components", 0);
  if (components > Mixture::kMostComponents) throw InputError("it has too many components");
  Regression regression{json.at("reads_network"),
                        {static_cast<int>(components), json.at("logarithmic")}};
  const int inputs = input_lines(model, node, regression.reads_network);
  for (const nlohmann::ordered_json& feature : json.at("features"))
    regression.features.push_back(read_feature(feature, inputs + std::ssize(regression.features)));
  std::int64_t coefficients = 0;
  for (const nlohmann::ordered_json& entry : json.at("predictors")) {
    const std::int64_t features = count_in(entry, "features", 1);
    regression.predictors.push_back({entry.at("outputs"), static_cast<int>(features)});
    if (features > std::ssize(regression.features) ||
        !are_below(regression.predictors.back().outputs,
                   head_size(model.schema[node], regression.form)))
      throw InputError("{} is no predictor", entry.dump());
    coefficients += features;
  }
  if (coefficients == 0 || fits.dim() != 2 || fits.size(0) == 0 || fits.size(1) != coefficients ||
      !fits.isfinite().all().item<bool>())
    throw InputError("the coefficients do not fit the predictors");
  for (const at::Tensor& fit : fits.unbind()) regression.fits.push_back(values_of(fit));
  return regression;
}

}  // namespace

void put_regressions(TensorFile& file, const Scm& scm) {
  if (!scm.regressions) return;
  nlohmann::ordered_json structures;
  for (int n = 0; const Regression& regression : *scm.regressions) {
    structures.push_back(structure_of(regression));
    std::vector<float> flat;
    for (const std::vector<float>& fit : regression.fits)
      flat.insert(flat.end(), fit.begin(), fit.end());
    file.tensors[tensor_name(scm.model.schema[n++])] =
        to_tensor(flat, {std::ssize(regression.fits), -1}, at::kCPU);
  }
  file.metadata[kRegressionsKey] = structures.dump();
}

std::shared_ptr<const Regressions> get_regressions(const TensorFile& file,
                                                   const ScmModel& model) try {
  if (!file.metadata.contains(kRegressionsKey)) return nullptr;
  const nlohmann::ordered_json structures = parse_json(file.metadata.at(kRegressionsKey));
  auto regressions = std::make_shared<Regressions>();
  for (int n = 0; n < model.nodes(); ++n) {
    regressions->push_back(
        read_regression(structures.at(n), file.tensors.at(tensor_name(model.schema[n])), model, n));
    if (regressions->back().fits.size() != regressions->front().fits.size())
      throw InputError("its nodes have different numbers of replicates");
  }
  return regressions;
} catch (const std::exception& error) {
  throw InputError("the regressions in {} cannot be used: {}", file.source, plain_message(error));
}

}  // namespace causalgan
