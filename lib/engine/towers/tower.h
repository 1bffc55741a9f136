#pragma once

#include <map>

#include "causalgan/engine/backend/stream.h"
#include "causalgan/engine/towers/clipped_sums.h"
#include "causalgan/engine/towers/objective.h"
#include "causalgan/engine/towers/placement.h"
#include "causalgan/engine/towers/prefetcher.h"
#include "causalgan/engine/towers/recording_plan.h"

namespace causalgan {

/// A replica with its stream, its sums and its recorded steps.
class Tower {
 public:
  /// The weights in `state` must be float32. The towers of a device share them.
  Tower(const Objective& objective, const ReplicaState& state, const Placement& placement,
        bool is_private);

  /// Queues work that replaces the tower's sums with those of the rows in `now`, and starts to load
  /// `next`. All calls to this and to `record` must come from the same thread.
  void sum_rows(const StepShape& shape, const Batch& now, const Batch& next);
  /// From now on, `sum_rows` leaves out the work of the last Sums::add_last, and `finish_rows` must
  /// follow it. Call this before anything is recorded.
  void hold_back_last_work() { holds_back_ = true; }
  void finish_rows();
  /// Records the operations of `shape`, so that `sum_rows` replays them from now on. If it throws,
  /// the tower is unchanged.
  void record(const StepShape& shape, const Batch& now);
  /// Queues work that adds the sums of `other`, from element `first` up to `end`, to this tower's.
  /// Both must be on the same device.
  void add(const Tower& other, std::int64_t first, std::int64_t end) const;

  const Stream& stream() const { return stream_; }
  Replica& replica() const { return *replica_; }
  const Sums& sums() const { return sums_; }
  /// Returns the sums that a phase's real rows may write to. Call it only in a private stage.
  const ClippedSums& clipped_sums(std::size_t phase) const { return clipped_sums_[phase]; }
  /// Returns the flat tensor that holds all of `sums()`, gradients and scalars alike.
  const at::Tensor& buffer() const { return buffer_; }
  std::int64_t replays() const { return replays_; }
  double seconds_waited_for_data() const { return prefetcher_.seconds_waited(); }

 private:
  struct Recording {
    Inputs inputs;  // the tensors that the recorded operations read
    Work replay;
    Work replay_last;  // the work that is held back, if any
  };

  void compute(const Batch& batch, const Inputs& inputs);

  Stream stream_;
  int microbatches_;
  bool holds_back_ = false;
  Work last_work_;
  std::vector<at::Tensor> shared_weights_;
  std::vector<at::Tensor> weights_;  // shared_weights_ themselves, or copies in bfloat16
  at::Tensor buffer_;
  Sums sums_;
  std::vector<ClippedSums> clipped_sums_;  // for each phase; empty unless the stage is private
  std::unique_ptr<Replica> replica_;
  Recorder recorder_;
  std::map<StepShape, Recording> recordings_;
  std::int64_t replays_ = 0;
  // This is declared last, so that its thread ends before the replica that it uses is destroyed.
  Prefetcher<Inputs> prefetcher_;
};

}  // namespace causalgan
