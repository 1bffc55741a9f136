#pragma once

#include "run/use/output.h"
#include "run/use/trained_run.h"

namespace causalgan {

struct CounterfactualOptions {
  std::vector<std::string> interventions;
  std::vector<std::string> evidence;  ///< about generated individuals, before the action
  std::string rows;                   ///< a table of observed rows
  std::string data;                   ///< a dataset with real pictures
  bool held_out = false;              ///< takes the real pictures that the run held out
  std::int64_t count = 0;             ///< 0 for all of `rows`, and otherwise for 64
  int steps = 200;                    ///< of the search for a real picture's noise
  std::uint64_t seed = 0;
  std::string out;

  bool has_real_pictures() const { return !data.empty() || held_out; }
};

struct CounterfactualResult {
  std::int64_t rows = 0;
  std::optional<double> reconstruction_error;  ///< of real pictures: the mean over them
};

/// Writes to `options.out`, or without one, CSV into `sink`.
CounterfactualResult write_counterfactuals(const TrainedRun& run,
                                           const CounterfactualOptions& options,
                                           const TextSink& sink);

/// Its part for real pictures.
CounterfactualResult write_real_counterfactuals(const TrainedRun& run, const Query& action,
                                                const CounterfactualOptions& options);

/// Observed rows under the action, with a warning where that leaves the data.
std::vector<float> act_on_rows(const TrainedRun& run, const Query& action,
                               std::span<const float> observed, std::uint64_t seed);

}  // namespace causalgan
