#pragma once

#include "report/label_fit.h"
#include "run/store/run_folder.h"

namespace causalgan {

/// What a run without privacy records about its data, so that a report can be written later without
/// reading the data.
struct Findings {
  std::optional<double> tvd;
  std::vector<Marginal> marginals;
  std::vector<std::string> warnings;
};

/// Writes the label tables, the findings and the coverage, and returns the controller's fit.
LabelFit record_findings(const RunFolder& folder, const Controller& controller, const Labels& data,
                         std::uint64_t seed);

/// Reads the findings that a run recorded. Returns nothing if the file is missing or damaged.
std::optional<Findings> read_findings(const RunFolder& folder);

}  // namespace causalgan
