#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "causalgan/run/use/output.h"
#include "causalgan/run/use/trained_run.h"
#include "causalgan/scm/query/scenario_flags.h"

namespace causalgan {

struct SampleOptions {
  RunChoice run;
  std::int64_t count = 64;
  std::vector<std::string> interventions = {};  ///< NAME=VALUE
  std::vector<std::string> evidence = {};
  std::uint64_t seed = 0;
  std::string out = {};  ///< a .csv file, a .png file, a new or empty folder, or empty
  ScenarioFlags scenario = {};
  std::vector<std::string> against = {};  ///< the actions under which kept nodes get their values
  std::string array = {};   ///< an npy file for the images, beside labels in CSV; or empty
  std::string inputs = {};  ///< likewise for the generator's inputs
  std::string also = {};    ///< a second place like `out`, in another form; or empty
};

/// Whether these samples need the run's generator.
bool draws_images(const SampleOptions& options);

/// Writes samples of a run to `options.out`, or if that is empty, as CSV into `sink`. Every form of
/// output shows the same rows for the same seed, and a file appears whole or not at all. For a
/// private run, it saves the ledger with the output.
void write_samples(const TrainedRun& run, const SampleOptions& options, const TextSink& sink);

}  // namespace causalgan
