#pragma once

#include "causalgan/scm/mechanisms/scm.h"
#include "causalgan/scm/query/query.h"

namespace causalgan {

/// What to estimate: the probability that all `conditions` hold, or if there are none, the mean of
/// `node`.
struct Target {
  std::vector<Assignment> conditions;
  int node = 0;  ///< the continuous node whose mean is wanted

  /// The nodes that it is about.
  std::vector<int> nodes() const;
};

struct Estimate {
  double value = 0;           ///< a probability, or a mean in the data's units
  double standard_error = 0;  ///< covers sampling noise only, not the model's own error
  bool is_exact = false;
  /// How far each sample moves the value. It is empty if the value is exact.
  std::vector<double> influences;
};

struct Sampling {
  std::int64_t samples = 200'000;
  std::uint64_t seed = 0;
  std::size_t most_combinations = 2'000'000;  ///< Beyond this, sampling replaces the exact sum.
};

/// Estimates `target` under `query`, by enumeration where that is cheap, and otherwise by
/// likelihood weighting. Throws InputError if the target is one exact value of a continuous node,
/// if no sample meets the evidence, or as `twin_scm` does.
Estimate estimate(const Scm& scm, const Query& query, const Target& target,
                  const Sampling& sampling);

/// Returns `first` minus `second`. Both must come from the same Sampling, so that their shared
/// noise cancels in the standard error.
Estimate difference(const Estimate& first, const Estimate& second);

}  // namespace causalgan
