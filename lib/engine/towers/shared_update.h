#pragma once

#include <c10/util/FunctionRef.h>

#include "causalgan/core/ranks/ranks.h"
#include "causalgan/engine/towers/objective.h"

namespace causalgan {

/// Divides the optimiser's work on CPUs among threads and ranks. That work does not shrink with a
/// tower's rows, and with SOAP it is a quarter of a step.
///
/// Each Piece of a group that uses SOAP has one rank as its *owner*. Only the owner gets the
/// piece's summed gradient and keeps its optimiser's state up to date, and it sends the new weights
/// to the others. Plain Adam is cheap, so every rank does all of it.
///
/// All ranks must call `step` and `gather_state` together.
class SharedUpdate {
 public:
  /// Calls a job on each of the threads that should take part, and waits for them.
  using Threads = c10::function_ref<void(c10::function_ref<void()>)>;

  SharedUpdate(std::span<ParameterGroup> groups, Ranks ranks);

  /// Says which rank needs which parts of `sums`. The list is empty if all ranks need everything.
  std::vector<Owned> needs(const Sums& sums) const;

  /// Does what ParameterGroup::step does, for each of the phase's groups.
  void step(const Phase& phase, const Sums& sums, double rate_factor, Threads threads) const;

  /// Gives every rank the whole state of the optimisers.
  void gather_state() const;

 private:
  struct Job {
    std::size_t group;
    Piece piece;
    int owner = Owned::kEveryRank;
  };

  void choose_owners();
  bool is_own(const Job& job) const;
  /// Appends the parts of `flat`, which is laid out as the group's weights are, with their owners.
  void add_parts(std::size_t group, const at::Tensor& flat, std::vector<Owned>& parts) const;

  std::span<ParameterGroup> groups_;
  Ranks ranks_;
  bool has_owners_ = false;
  std::vector<Job> jobs_;                   // in the order of the groups and their weights
  std::vector<std::size_t> dearest_first_;  // the places in `jobs_`
};

}  // namespace causalgan
