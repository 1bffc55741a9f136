#pragma once

#include "report/label_fit.h"

namespace causalgan {

/// A total variation distance from the data, and what sampling alone would give a perfect model.
struct Distance {
  std::string of;
  double distance = 0;
  double floor = 0;
};

struct LabelScores {
  std::int64_t rows = 0;
  std::int64_t samples = 0;
  std::optional<Distance> joint;     ///< where LabelFit has one
  std::vector<Distance> marginals;   ///< of each node
  std::vector<Distance> mechanisms;  ///< of each node given its parents, averaged over the data's
  std::vector<Distance> pairs;       ///< the largest first
};

/// The floors come from as many other samples of the controller as the data has rows.
LabelScores score_labels(const Controller& controller, const Labels& data, std::uint64_t seed);

}  // namespace causalgan
