#pragma once

#include <map>

#include "device/stream.h"
#include "towers/clipped_sums.h"
#include "towers/objective.h"
#include "towers/placement.h"
#include "towers/prefetcher.h"
#include "towers/recording_plan.h"

namespace causalgan {

/// A replica with its stream, its sums and its recorded steps.
class Tower {
 public:
  /// `state` has float32 weights, which the towers of a device share.
  Tower(const Objective& objective, const ReplicaState& state, const Placement& placement,
        bool is_private);

  /// Queues the replacement of the sums with those of `now`, and starts to load `next`.
  /// Always call it, and `record`, on the same thread.
  void sum_rows(const StepShape& shape, const Batch& now, const Batch& next);
  /// Lets `sum_rows` replay this shape from now on. If it throws, nothing has changed.
  void record(const StepShape& shape, const Batch& now);
  /// Queues the addition of the sums of `other`, which is on the same device.
  void add(const Tower& other) const;

  const Stream& stream() const { return stream_; }
  Replica& replica() const { return *replica_; }
  const Sums& sums() const { return sums_; }
  /// Only in a private stage.
  const ClippedSums& clipped_sums(std::size_t phase) const { return clipped_sums_[phase]; }
  /// All of the sums in one piece.
  const at::Tensor& buffer() const { return buffer_; }
  std::int64_t replays() const { return replays_; }
  double seconds_waited_for_data() const { return prefetcher_.seconds_waited(); }

 private:
  struct Recording {
    Inputs inputs;  // where the recorded operations read
    Work replay;
  };

  void compute(const Batch& batch, const Inputs& inputs);

  Stream stream_;
  int microbatches_;
  std::vector<at::Tensor> shared_weights_;
  std::vector<at::Tensor> weights_;  // the same, or a copy in bfloat16
  at::Tensor buffer_;
  Sums sums_;
  std::vector<ClippedSums> clipped_sums_;  // for each phase; empty unless the stage is private
  std::unique_ptr<Replica> replica_;
  Recorder recorder_;
  std::map<StepShape, Recording> recordings_;
  std::int64_t replays_ = 0;
  Prefetcher<Inputs> prefetcher_;  // last, as its thread uses the replica
};

}  // namespace causalgan
