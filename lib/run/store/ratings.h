#pragma once

#include <optional>

#include "causalgan/run/store/run_folder.h"

namespace causalgan {

/// The names under "fit" in metrics.jsonl of what is measured at each checkpoint of the images.
inline constexpr const char* kDistanceMetric = "distance";
inline constexpr const char* kCopiesMetric = "copies";

/// A generator with a larger share of copies than this gets a warning.
inline constexpr double kMostCopies = 0.05;

struct Rating {
  std::int64_t step;
  double distance;
  double copies;
};

/// The ratings of the image stage's checkpoints, oldest first. A private run has none.
std::vector<Rating> read_ratings(const RunFolder& folder);

/// The rating with the least distance, among those without too many copies if there are any.
std::optional<Rating> best_rating(const std::vector<Rating>& ratings);

}  // namespace causalgan
