#pragma once

#include "causalgan/core/files.h"

namespace causalgan {

struct Curve {
  std::string title;
  std::vector<std::pair<double, double>> points;  ///< pairs of time and value; must not be empty
  std::string unit = "step";                      ///< of the time
};

/// Returns a curve for each figure in a run's metrics.jsonl, or none if there is no such file.
std::vector<Curve> read_curves(const fs::path& metrics);

}  // namespace causalgan
