#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "run/use/output.h"
#include "run/use/trained_run.h"

namespace causalgan {

struct SampleOptions {
  RunChoice run;
  std::int64_t count = 64;
  std::vector<std::string> interventions = {};  ///< NAME=VALUE
  std::vector<std::string> evidence = {};
  std::uint64_t seed = 0;
  std::string out = {};  ///< a .csv file, a .png file, a new or empty folder, or empty
};

/// Samples a run into `options.out`, or without one, as CSV into `sink`. Every form of output
/// shows the same rows for the same seed. A file appears whole or not at all.
/// Returns a private run's ledger, which also goes with the output.
std::optional<Ledger> sample_run(const SampleOptions& options, const TextSink& sink);

}  // namespace causalgan
