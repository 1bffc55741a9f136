#pragma once

#include "causalgan/image/scores/edit_judge.h"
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
  bool full_size = false;  ///< whether real images keep their own size
  std::uint64_t seed = 0;
  std::string out;
  ScenarioFlags scenario = {};  ///< Its `before` means the same as `evidence` here.
  std::string also = {};        ///< a second place like `out`, in another form; or empty

  bool has_real_images() const { return !data.empty() || held_out; }
};

/// What training measured of the edits that move a node in one direction.
struct ScoredEdit {
  std::string node;
  std::string to;
  EditQuality quality;
};

/// The run's scores for the ways in which `nodes` move from `before` to `after`, as far as it has
/// any for real images.
std::vector<ScoredEdit> remembered_scores(const TrainedRun& run, std::span<const int> nodes,
                                          std::span<const float> before,
                                          std::span<const float> after);

struct CounterfactualResult {
  std::int64_t rows = 0;
  std::vector<ScoredEdit> scores;  ///< Those of the edits, if real images were used.
};

/// Computes counterfactuals and writes them to `options.out`. If that is empty, it writes CSV into
/// `sink`.
CounterfactualResult write_counterfactuals(const TrainedRun& run,
                                           const CounterfactualOptions& options,
                                           const TextSink& sink);

/// Does the work of write_counterfactuals for real images, and writes it into the folder
/// `options.out`.
CounterfactualResult write_real_counterfactuals(const TrainedRun& run,
                                                const CounterfactualOptions& options);

}  // namespace causalgan
