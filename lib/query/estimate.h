#pragma once

#include "controller/controller.h"
#include "query/query.h"

namespace causalgan {

/// What to find out: the probability that all `conditions` hold, or without any, a node's mean.
struct Target {
  std::vector<Assignment> conditions;
  int node = 0;  ///< a continuous one
};

struct Estimate {
  double value = 0;           ///< a mean is in the data's units
  double standard_error = 0;  ///< of the sampling alone, and not of the model
  bool is_exact = false;
  std::vector<double> influences;  ///< how far each sample moves the value; empty if it is exact
};

struct Sampling {
  std::int64_t samples = 200'000;
  std::uint64_t seed = 0;
};

/// By enumeration where that is cheap, and otherwise by likelihood weighting. Throws InputError for
/// one exact value of a continuous node, and if no sample meets the evidence.
Estimate estimate(const Controller& controller, const Query& query, const Target& target,
                  const Sampling& sampling);

/// The first minus the second. Both must have the same Sampling, whose shared noise then cancels.
Estimate difference(const Estimate& first, const Estimate& second);

}  // namespace causalgan
