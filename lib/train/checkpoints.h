#pragma once

#include <map>
#include <string>

#include "core/files.h"
#include "ranks/ranks.h"
#include "train/progress.h"

namespace causalgan {

class Objective;

/// One stage's checkpoints: the weights, optimisers, averages and position that resuming needs.
class Checkpoints {
 public:
  Checkpoints(fs::path folder, std::string stage);

  /// The step of the newest, or 0.
  std::int64_t newest_step() const;

  Position newest_position() const;

  /// Saves atomically, and then deletes all but the last few.
  void save(const Objective& objective, const Position& position) const;

  /// Loads the newest into `objective`. Without one, it changes nothing and returns step 0.
  /// Rank 0 reads it, and sends it to the others.
  Position restore(Objective& objective, const Ranks& ranks = {}) const;

 private:
  std::map<std::int64_t, fs::path> by_step() const;
  std::string load_newest(Objective& objective) const;

  fs::path folder_;
  std::string stage_;
};

}  // namespace causalgan
