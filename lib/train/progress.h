#pragma once

#include <cstdint>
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
};

using NamedValues = std::vector<std::pair<std::string, float>>;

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
};

}  // namespace causalgan
