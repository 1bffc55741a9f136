#pragma once

#include <future>
#include <map>
#include <optional>
#include <string>
#include "causalgan/core/files.h"
#include "causalgan/core/ranks/ranks.h"
#include "causalgan/engine/loop/progress.h"

namespace at {
class Tensor;
}

namespace causalgan {

class Objective;
class ParameterLayout;
struct TensorFile;

/// One stage's checkpoints: the weights, optimisers, averages and position that resuming needs.
///
/// Reading the newest checkpoint skips a damaged file with a warning, and takes the one before it.
/// It throws InputError if all are damaged, or if a file has a newer format.
class Checkpoints {
 public:
  Checkpoints(fs::path folder, std::string stage);

  /// Returns the step of the newest checkpoint, or 0 if there is none. It looks only at the files'
  /// names, so that checkpoint may be damaged.
  std::int64_t newest_step() const;
  Position newest_position() const;

  /// Loads the checkpoint of `step`. If there is none, it throws InputError with the steps that
  /// have one.
  TensorFile load(std::int64_t step) const;
  /// Returns a parameter group's weights in the checkpoint of `step`, or their EMA if
  /// the group keeps one.
  at::Tensor sampling_weights(std::int64_t step, const std::string& group,
                              const ParameterLayout& layout) const;

  /// Saves a checkpoint atomically, and then deletes the older ones that steps_to_thin picks,
  /// except that of `kept_step`. A private run gives its `receipt`.
  void save(const Objective& objective, const Position& position, std::int64_t kept_step = 0,
            const std::string& receipt = "") const;
  /// Does the same, but returns as soon as it has copied the state, and writes on another thread.
  /// The result throws that thread's error. It must be waited for before the next call, and while
  /// this object lives.
  std::future<void> start_saving(const Objective& objective, const Position& position,
                                 std::int64_t kept_step, const std::string& receipt) const;
  bool has(std::int64_t step) const { return by_step().contains(step); }

  /// Loads the newest checkpoint into `objective`. If there is none, it changes nothing and returns
  /// step 0. Rank 0 reads the file, and sends its content to the other ranks.
  Position restore(Objective& objective, const Ranks& ranks = {}) const;

  /// Makes the checkpoint of `step` the newest. Later checkpoints move into a subfolder, and are
  /// never deleted.
  void go_back_to(std::int64_t step) const;
  /// The same for a step that need not have a checkpoint.
  void set_aside_after(std::int64_t step) const;

  bool has_group(std::int64_t step, const std::string& group) const;
  /// Loads the objective's adaptive state from the checkpoint of `step`.
  void restore_state(std::int64_t step, Objective& objective) const;

 private:
  std::map<std::int64_t, fs::path> by_step() const;

  std::optional<TensorFile> newest_whole() const;
  std::string load_newest(Objective& objective) const;

  fs::path folder_;
  std::string stage_;
};

/// Given the steps of all checkpoints in ascending order, returns those to delete. The last three
/// always stay. An older one is deleted only if the gap that it leaves is no longer than that gap's
/// distance from the newest, so the number kept grows with the logarithm of the steps.
std::vector<std::int64_t> steps_to_thin(const std::vector<std::int64_t>& steps);

}  // namespace causalgan
