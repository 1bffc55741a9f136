#pragma once

#include "causalgan/data/tables/labels.h"
#include "causalgan/run/options/run_options.h"

namespace causalgan {

/// Settles whether the SCM gets regressions, and how many replicates it gets. Throws InputError
/// if the options ask for a regression fit that the run cannot have. A private run's data is not
/// read. If the regression fit will read no network, it also shortens the networks' training,
/// unless their steps are set. `groups` has each row's group, or is empty.
void choose_regression_fit(RunOptions& options, const Labels& data,
                           std::span<const std::uint32_t> groups = {});

/// Why a run's answers have no intervals, as a phrase that follows "because".
std::string why_no_intervals(const RunOptions& options);

}  // namespace causalgan
