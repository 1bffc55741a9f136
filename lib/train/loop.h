#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "core/files.h"
#include "data/batch_plan.h"
#include "privacy/spending.h"
#include "towers/placement.h"
#include "train/checkpoints.h"
#include "train/progress.h"

namespace causalgan {

using Clock = std::chrono::steady_clock;

/// One stage of a run.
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
  std::int64_t assess_every = 0;  ///< such steps are logged too; 0 for never
  bool may_converge = false;      ///< otherwise it takes all of its steps
  fs::path events = {};           ///< a folder for TensorBoard; empty for none
  double checkpoint_seconds = 0;  ///< the longest time between checkpoints; 0 for any
  Spending* spending = nullptr;   ///< with a private plan, and only then
};

/// How well the model fits after a step.
struct Assessment {
  NamedValues fit;
  bool good_enough = false;
};

/// Each may be empty.
struct StageCallbacks {
  std::function<void(const Progress&)> on_step;
  std::function<bool()> should_stop;  ///< asked after each step

  /// Writes the weights for sampling, and figures. Called before each checkpoint, and once if a
  /// resumed stage has no step left. Only on rank 0.
  std::function<void(const Position&)> publish;

  std::function<Assessment(std::int64_t step)> assess = nullptr;  ///< on every rank
};

/// Trains from the newest checkpoint, if any, until the last step, convergence, the deadline or a
/// request to stop. It takes at least one step if one is left, and always ends with a checkpoint.
/// All ranks stop after the same step, as soon as one wants to. Only rank 0 touches files.
Position train_stage(Objective& objective, const Stage& stage, const StageCallbacks& callbacks);

}  // namespace causalgan
