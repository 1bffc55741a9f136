#pragma once

#include "report/label_fit.h"
#include "run/store/run_folder.h"

namespace causalgan {

/// What a run without privacy notes of its data, so that a report can be written without it.
struct Findings {
  std::optional<double> tvd;
  std::vector<Marginal> marginals;
  std::vector<std::string> warnings;
};

/// Writes the label tables, the findings and the coverage, and returns the controller's fit.
LabelFit record_findings(const RunFolder& folder, const Controller& controller, const Labels& data,
                         std::uint64_t seed);

/// Nothing if the run has none, or they are damaged.
std::optional<Findings> read_findings(const RunFolder& folder);

}  // namespace causalgan
