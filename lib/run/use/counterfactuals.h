#pragma once

#include "causalgan/run/use/output.h"
#include "causalgan/run/use/trained_run.h"
#include "causalgan/scm/query/scenario_flags.h"

namespace causalgan {

struct CounterfactualOptions {
  std::vector<std::string> interventions;
  /// Conditions that the individuals must meet before the interventions.
  std::vector<std::string> evidence;
  std::string rows;       ///< the path of a table of observed rows
  std::string data;       ///< the path of a dataset with real images
  bool held_out = false;  ///< whether to use the real images that the run held out
  /// The number of individuals. 0 means the whole table if `rows` is given, and otherwise 64.
  std::int64_t count = 0;
  /// The number of steps in the search for the noise that reproduces a real image. A run with
  /// an editor needs no search.
  int steps = 200;
  std::uint64_t seed = 0;
  std::string out;
  ScenarioFlags scenario = {};  ///< Its `before` means the same as `evidence` here.
  std::string also = {};        ///< a second place like `out`, in another form; or empty

  bool has_real_images() const { return !data.empty() || held_out; }
};

struct CounterfactualResult {
  std::int64_t rows = 0;
  /// The mean distance between real images and their reconstructions, if real images were used.
  std::optional<double> reconstruction_error;
};

/// Computes counterfactuals and writes them to `options.out`. If that is empty, it writes CSV into
/// `sink`.
CounterfactualResult write_counterfactuals(const TrainedRun& run,
                                           const CounterfactualOptions& options,
                                           const TextSink& sink);

/// Does the work of write_counterfactuals for real images, and writes it into the folder
/// `options.out`. If `action` has interventions, they replace those of `options`.
CounterfactualResult write_real_counterfactuals(const TrainedRun& run, const Query& action,
                                                const CounterfactualOptions& options);

}  // namespace causalgan
