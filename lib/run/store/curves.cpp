#include "causalgan/run/store/curves.h"

#include <map>
#include <nlohmann/json.hpp>

#include "causalgan/core/text.h"
#include "causalgan/run/store/ratings.h"

namespace causalgan {

std::vector<Curve> read_curves(const fs::path& metrics) {
  std::map<std::string, Curve> by_title;
  for (const std::string& line : split(fs::exists(metrics) ? read_file(metrics) : "", '\n')) {
    const auto entry = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    // A run that is still training may have written only half of its last line.
    if (!entry.is_object()) continue;
    nlohmann::json values = entry.value("loss", nlohmann::json::object());
    values.update(entry.value("fit", nlohmann::json::object()));
    if (entry.contains("epsilon")) values["epsilon"] = entry["epsilon"];
    for (const auto& [name, value] : values.items()) {
      if (value.is_number())
        by_title[entry.value("stage", "") + ": " + name].points.emplace_back(
            entry.value("step", 1.0), value);
    }
    if (const nlohmann::json distance = values.value(kDistanceMetric, nlohmann::json());
        distance.is_number()) {
      Curve& curve = by_title["image: distance against time"];
      curve.unit = "second";
      curve.points.emplace_back(entry.value("seconds", 0.0), distance);
    }
  }
  std::vector<Curve> curves;
  curves.reserve(by_title.size());
  for (auto& [title, curve] : by_title)
    curves.push_back({title, std::move(curve.points), curve.unit});
  return curves;
}

}  // namespace causalgan
