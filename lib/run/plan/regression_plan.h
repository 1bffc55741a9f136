#pragma once

#include "causalgan/data/tables/labels.h"
#include "causalgan/run/options/run_options.h"

namespace causalgan {

/// Decides which nodes a new private run counts, and whether it takes any steps. It also relates
/// the roots that have a child in common.
void choose_private_fit(RunOptions& options, Schema& schema, std::int64_t units);

/// Settles whether the regressions are fitted exactly, and how many replicates they get. Throws
/// InputError if the options ask for a fit that the run cannot have. A private run's data is not
/// read. `groups` has each row's group, or is empty. A run whose SCM exists `is_settled`, and is
/// held to no limit of size.
void choose_regression_fit(RunOptions& options, const Labels& data,
                           std::span<const std::uint32_t> groups = {}, bool is_settled = false);

/// Why a run's answers have no intervals, as a phrase that follows "because".
std::string why_no_intervals(const RunOptions& options);

}  // namespace causalgan
