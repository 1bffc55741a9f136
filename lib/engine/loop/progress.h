#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace causalgan {

/// How far a stage has come, counted over all invocations of the program. Checkpoints store it.
struct Position {
  std::int64_t step = 0;
  std::int64_t rows_seen = 0;
  double seconds = 0;
  bool converged = false;  ///< the stage stopped early, because the model was good enough
  /// Whether no step is left. Checkpoints do not store this, because a resume may plan more steps.
  bool finished = false;
};

using NamedValues = std::vector<std::pair<std::string, float>>;

/// What a private stage shows in place of times, row counts and real losses.
struct PrivateProgress {
  std::optional<double> epsilon;  ///< covers all steps charged so far
  bool has_guarantee = false;
};

/// The state of a stage after a step.
struct Progress {
  std::string stage;
  Position position;
  std::int64_t steps = 0;       ///< the number of steps planned
  double steps_per_second = 0;  ///< measured over this invocation only
  double seconds_left = 0;      ///< the time until the last step or the time limit
  NamedValues losses;           ///< on a GPU, these are from the last logged step
  NamedValues fit;              ///< empty unless this step was assessed
  bool logged = false;          ///< this step went into the metrics
  bool last = false;            ///< no step follows in this invocation
  std::optional<PrivateProgress> privacy;
};

}  // namespace causalgan
