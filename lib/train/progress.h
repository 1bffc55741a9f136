#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace causalgan {

/// How far a stage has come, over all invocations. A checkpoint holds it.
struct Position {
  std::int64_t step = 0;
  std::int64_t rows_seen = 0;
  double seconds = 0;
  bool converged = false;  ///< the stage stopped early, as it was good enough
  bool finished = false;   ///< no step is left; not in the checkpoint, as the plan may change
};

using NamedValues = std::vector<std::pair<std::string, float>>;

/// What a private stage shows in place of times, row counts and real losses.
struct PrivateProgress {
  std::optional<double> epsilon;  ///< of all steps that are paid for
  bool has_guarantee = false;
};

/// The state of a stage after a step.
struct Progress {
  std::string stage;
  Position position;
  std::int64_t steps = 0;       ///< planned
  double steps_per_second = 0;  ///< in this invocation
  double seconds_left = 0;      ///< until the last step or the time limit
  NamedValues losses;           ///< on a GPU, those of the last logged step
  NamedValues fit;              ///< empty unless this step was assessed
  bool logged = false;          ///< this step went into the metrics
  bool last = false;            ///< no step follows in this invocation
  std::optional<PrivateProgress> privacy;
};

}  // namespace causalgan
