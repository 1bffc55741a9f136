#pragma once

#include <map>
#include <optional>
#include <string>
#include "core/files.h"
#include "ranks/ranks.h"
#include "train/progress.h"

namespace at {
class Tensor;
}

namespace causalgan {

class Objective;
class ParameterLayout;
struct TensorFile;

/// One stage's checkpoints: the weights, optimisers, averages and position that resuming needs.
///
/// Reading skips a damaged one for the one before it, with a warning. It throws InputError if all
/// are damaged, and for a newer format.
class Checkpoints {
 public:
  Checkpoints(fs::path folder, std::string stage);

  /// The step of the newest, or 0. It goes by the names alone.
  std::int64_t newest_step() const;
  Position newest_position() const;

  /// The one of that step. Throws InputError, with the steps that there are, if it is missing.
  TensorFile load(std::int64_t step) const;
  /// A group's weights in it, or their average where it has one.
  at::Tensor sampling_weights(std::int64_t step, const std::string& group,
                              const ParameterLayout& layout) const;

  /// Saves atomically, and then thins out the older ones.
  void save(const Objective& objective, const Position& position) const;

  /// Loads the newest into `objective`. Without one, it changes nothing and returns step 0.
  /// Rank 0 reads it, and sends it to the others.
  Position restore(Objective& objective, const Ranks& ranks = {}) const;

  /// Makes that of `step` the newest. Later ones move into a subfolder, and are never deleted.
  void go_back_to(std::int64_t step) const;

 private:
  std::map<std::int64_t, fs::path> by_step() const;

  std::optional<TensorFile> newest_whole() const;
  std::string load_newest(Objective& objective) const;
  void set_aside_after(std::int64_t step) const;

  fs::path folder_;
  std::string stage_;
};

/// Of checkpoints at these ascending steps, those to delete. The last three stay. Before them,
/// no gap grows beyond its distance from the newest, so their number grows with the logarithm.
std::vector<std::int64_t> steps_to_thin(const std::vector<std::int64_t>& steps);

}  // namespace causalgan
