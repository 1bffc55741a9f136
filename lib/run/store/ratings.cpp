#include "causalgan/run/store/ratings.h"

#include <nlohmann/json.hpp>

#include "causalgan/core/text.h"

namespace causalgan {

std::vector<Rating> read_ratings(const RunFolder& folder) {
  std::vector<Rating> ratings;
  if (!fs::exists(folder.metrics())) return ratings;
  for (const std::string& line : split(read_file(folder.metrics()), '\n')) {
    if (line.find(kDistanceMetric) == std::string::npos) continue;
    try {
      const auto entry = nlohmann::json::parse(line);
      const nlohmann::json& fit = entry.at("fit");
      ratings.push_back({entry.at("step"), fit.at(kDistanceMetric), fit.value(kCopiesMetric, 0.0)});
    } catch (const nlohmann::json::exception&) {
      continue;  // A run that is still training may have written only half of its last line.
    }
  }
  return ratings;
}

std::optional<Rating> best_rating(const std::vector<Rating>& ratings) {
  if (ratings.empty()) return std::nullopt;
  return std::ranges::min(ratings, {}, [](const Rating& rating) {
    return std::pair(rating.copies > kMostCopies, rating.distance);
  });
}

}  // namespace causalgan
