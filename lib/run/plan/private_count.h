#pragma once

#include "causalgan/run/plan/loading.h"

// The number of units is what adding one person changes, so a private run knows it only with noise.
namespace causalgan {

/// The deviation of that noise. It costs about a hundredth of the budget, and is 0 under --clip.
double noise_of_count(const RunOptions& options);

/// The number that a private run plans from and publishes. A new run draws it, and the plan must
/// charge for that. A run that is `resumed` from a folder keeps its own, and throws InputError if
/// the data is far from it. All ranks call this.
std::int64_t public_units(const RunOptions& options, const LoadedData& data,
                          const RunFolder* resumed, const Ranks& ranks);

}  // namespace causalgan
