#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "causalgan/core/files.h"
#include "causalgan/data/batch_plan.h"
#include "causalgan/engine/loop/checkpoints.h"
#include "causalgan/engine/loop/progress.h"
#include "causalgan/engine/towers/placement.h"
#include "causalgan/privacy/spending.h"

namespace causalgan {

using Clock = std::chrono::steady_clock;

/// The settings of one stage of a run, which trains either the SCM or the image networks.
struct Stage {
  std::string name;
  std::int64_t steps;
  std::int64_t log_every;  ///< the first and the last step are logged too
  std::int64_t checkpoint_every;
  BatchPlan plan;
  Placement placement;
  Checkpoints checkpoints;
  fs::path metrics;
  Clock::time_point deadline = Clock::time_point::max();
  /// The number of steps between assessments, or 0 for none. An assessed step is also logged.
  std::int64_t assess_every = 0;
  /// Whether the stage stops early once an assessment is good enough.
  bool may_converge = false;
  fs::path events = {};  ///< a folder for TensorBoard; empty for none
  /// The longest time between checkpoints, or 0 for no limit.
  double checkpoint_seconds = 0;
  /// Charges the steps to the ledger. It must be set if the plan is private, and only then.
  Spending* spending = nullptr;
  bool assesses_checkpoints = false;  ///< Whether each step that is saved is assessed too.
  /// In a private run, it returns the receipt for the steps that have been taken.
  std::function<std::string()> receipt = nullptr;
  /// If the deadline stops such a stage before its rates have decayed to nearly zero, it saves its
  /// checkpoint a little early. It then lowers the rates to zero over the last of the time, and
  /// publishes those weights, which no checkpoint holds. A private stage cannot pay for that, and
  /// never cools.
  bool cools = false;
};

/// How well the model fits after a step.
struct Assessment {
  NamedValues fit;
  bool good_enough = false;
};

/// Hooks into the training loop. Each may be null, except that a stage with assessments needs
/// `assess`.
struct StageCallbacks {
  std::function<void(const Progress&)> on_step;
  std::function<bool()> should_stop;  ///< asked after each step

  /// Writes the weights for sampling, and the figures. It is called only on rank 0, before each
  /// checkpoint, after cooling, and once if a resumed stage has no step left.
  std::function<void(const Position&)> publish;

  std::function<Assessment(std::int64_t step)> assess = nullptr;  ///< called on every rank
  /// The step of a checkpoint that thinning must keep. It is asked only on rank 0.
  std::function<std::int64_t()> kept_step = nullptr;
};

/// Trains from the newest checkpoint, if any, until the last step, convergence, the deadline or a
/// request to stop. It takes at least one step if one is left, and always ends with a checkpoint.
/// If any rank wants to stop, all ranks stop after the same step. Only rank 0 touches files.
Position train_stage(Objective& objective, const Stage& stage, const StageCallbacks& callbacks);

/// Records a stage that has done all of its work at once, as if that had been its last step.
/// `progress` needs only its seconds, or in a private run, its privacy.
Position record_whole_stage(const Stage& stage, Progress progress,
                            const std::function<void(const Progress&)>& on_step);

}  // namespace causalgan
