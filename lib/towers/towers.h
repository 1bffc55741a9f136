#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "core/thread_team.h"
#include "data/batch_plan.h"
#include "towers/devices.h"
#include "towers/objective.h"

namespace causalgan {

/// The one update path: slice the global batch, let each tower sum its rows, add the sums, step.
class Towers {
 public:
  /// The objective's groups must lie on the placement's first device.
  Towers(Objective& objective, BatchPlan plan, Placement placement);

  /// Runs every phase of `step`, which counts from 1, of a run of `steps`.
  /// Throws RunError, before a phase touches the weights, if its loss or gradient is not finite.
  void run_step(std::int64_t step, std::int64_t steps);

  /// The global batch's mean gradient and scalars, without an update. Valid until the next call.
  const Sums& reduce(std::int64_t step, std::size_t phase);

  /// The last step's scalars, added over its phases.
  std::span<const float> scalars() const { return step_scalars_; }

  /// How many real rows the last step read.
  std::int64_t real_rows() const { return std::ssize(rows_[0]); }

 private:
  struct Tower {
    std::vector<at::Tensor> weights;  // the objective's own if on its device, else a copy
    at::Tensor buffer;                // all of `sums` in one piece
    Sums sums;
    std::unique_ptr<Replica> replica;
  };

  Tower make_tower(c10::Device device) const;
  void plan_rows(std::int64_t step);
  Batch batch(std::int64_t step, std::size_t phase) const;
  void sum_rows(Tower& tower, const Batch& now, const Batch& next) const;
  void require_finite(std::int64_t step, const Phase& phase, std::span<const float> scalars) const;

  Objective& objective_;
  BatchPlan plan_;
  Placement placement_;
  std::int64_t planned_step_ = -1;
  std::array<std::vector<std::int64_t>, 2> rows_;  // of the planned step and the one after it
  std::vector<float> step_scalars_;
  std::vector<Tower> towers_;
  ThreadTeam team_;
};

}  // namespace causalgan
