#pragma once

#include <c10/util/FunctionRef.h>

#include <deque>

#include "causalgan/core/thread_team.h"
#include "causalgan/data/batch_plan.h"
#include "causalgan/engine/backend/reducer.h"
#include "causalgan/engine/towers/device_state.h"
#include "causalgan/engine/towers/shared_update.h"
#include "causalgan/engine/towers/tower.h"

namespace causalgan {

/// The one update path: slice the global batch, let each tower sum its rows, add the sums, step.
///
/// With a private plan, real rows are clipped, and noise is added to the sum of all towers.
///
/// With several ranks, each makes the same calls in the same order. On GPUs a step only queues its
/// work, so call `settle` before touching the objective's state. Ranks on CPUs each keep only a
/// part of the optimiser's state up to date, until `require_sound` is called.
class Towers {
 public:
  /// The objective's state must lie on the placement's first device, and be the same on all ranks.
  Towers(Objective& objective, BatchPlan plan, Placement placement);
  Towers(const Towers&) = delete;
  Towers& operator=(const Towers&) = delete;
  ~Towers();

  /// Runs every phase of `step`, which counts from 1, of a run of `steps`. On the CPU it throws
  /// RunError, before a phase touches the weights, if its loss or gradient is not finite. The
  /// objective's rates for that step are multiplied by `cooling`.
  void run_step(std::int64_t step, std::int64_t steps, double cooling = 1);

  /// The global batch's mean gradient and scalars, without an update. Valid until the next call.
  const Sums& reduce(std::int64_t step, std::size_t phase);

  /// Waits for the queued steps. Throws RunError if they have diverged.
  void settle();
  /// Settles, and makes the objective's state ready to be saved. Throws RunError unless all devices
  /// of all ranks hold the same, finite weights.
  void require_sound();

  /// Settles, and returns the last step's scalars, added over its phases.
  std::span<const float> scalars();
  /// How many real rows the last step read. A private plan keeps that secret, and gives 0.
  std::int64_t real_rows() const { return real_rows_; }
  /// How many phases the first tower has replayed from a recording.
  std::int64_t replays() const { return towers_.front().replays(); }

  /// How long the tower that has waited longest has waited for its inputs so far.
  double seconds_waited_for_data() const;

  /// A phase's global batch. Keeps its rows in `store`, unless they are there already.
  Batch batch(std::int64_t step, std::size_t phase, RealBatch& store) const;

 private:
  Batch batch_after(std::int64_t step, std::size_t phase, RealBatch& store) const;
  Batch part(const Batch& whole, int tower) const;
  void record(const StepShape& shape, const Batch& now);
  void queue_noise(const Slice& real);
  /// Whether the threads each add up and update a part of the weights.
  bool shares_updates() const;
  /// Adds the towers' sums into their devices' leaders', from element `first` up to `end`.
  void add_up_towers(std::int64_t first, std::int64_t end);
  bool has_finite_sums();
  /// Runs a job for each tower. Those that finish early help the others, where they can.
  void run_towers(c10::function_ref<void(int)> job);
  void step_groups(std::size_t device_state, const Phase& phase, double rate_factor);
  void queue_sums(std::int64_t step, std::size_t phase);
  void queue_update(std::size_t phase, bool is_first, double rate_factor);
  std::vector<c10::Event> mark_streams() const;
  void wait_for(const std::vector<c10::Event>& events) const;

  std::shared_ptr<const void> torch_settings_;  // Restores what the constructor changes.
  Objective& objective_;
  BatchPlan plan_;
  Placement placement_;
  Share first_tower_;  // among those of all ranks
  std::int64_t step_ = 0;
  std::int64_t real_rows_ = 0;
  RealBatch now_;
  RealBatch next_;
  std::vector<DeviceState> device_states_;
  std::deque<Tower> towers_;  // tower i is at device i % devices; the first of each leads it
  std::optional<SharedUpdate> shared_update_;  // if each rank has one DeviceState, on the CPU
  std::unique_ptr<Reducer> reducer_;
  bool overlaps_ = false;  // whether sums travel while the towers do their last work
  RecordingPlan recording_plan_;
  at::Tensor step_scalars_;
  at::Tensor host_scalars_;            // on the CPU, the same tensor
  std::vector<c10::Event> last_step_;  // its end, in each stream
  ThreadTeam team_;
};

}  // namespace causalgan
