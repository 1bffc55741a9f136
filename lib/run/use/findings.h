#pragma once

#include <map>
#include "causalgan/run/store/run_folder.h"
#include "causalgan/scm/checks/label_fit.h"

namespace causalgan {

/// What a run without privacy records about its data, so that a report can be written later without
/// reading the data.
struct Findings {
  std::optional<double> tvd;
  std::vector<Marginal> marginals;
  std::vector<std::string> warnings;
  /// How each poorly fitted mechanism disagrees with the data, by the name of its node.
  std::map<std::string, std::string> poor_fits = {};
  std::int64_t dropped_rows = 0;  ///< the rows left out for missing values or bad images
};

/// Writes the label tables, the findings and the coverage, and returns the SCM's fit. It
/// logs a warning for each mechanism that fits poorly. `groups` holds each row's group, or is empty
/// if the rows are independent. If the model has filled in some of `data`, the coverage is that of
/// `observed`, so that those values cannot hide a gap.
LabelFit record_findings(const RunFolder& folder, const Scm& scm, const Labels& data,
                         std::uint64_t seed, std::span<const std::uint32_t> groups = {},
                         std::int64_t dropped_rows = 0, const Labels* observed = nullptr);

/// Logs a warning for each of the `used` nodes that `findings` lists as poorly fitted. After the
/// first few, one more warning names the rest.
void warn_of_poor_fits(const Findings& findings, const Schema& schema,
                       const std::vector<bool>& used);

/// Reads the findings that a run recorded. Returns nothing if the file is missing or damaged.
std::optional<Findings> read_findings(const RunFolder& folder);

}  // namespace causalgan
