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
};

/// The state of a stage after a step.
struct Progress {
  std::string stage;
  Position position;
  std::int64_t steps = 0;                             ///< planned
  double steps_per_second = 0;                        ///< in this invocation
  double seconds_left = 0;                            ///< until the last step or the time limit
  std::vector<std::pair<std::string, float>> losses;  ///< on a GPU, those of the last logged step
  bool logged = false;                                ///< this step went into the metrics
  bool last = false;                                  ///< no step follows in this invocation
};

}  // namespace causalgan
