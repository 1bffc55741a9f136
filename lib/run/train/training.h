#pragma once

#include <functional>
#include <string>
#include <vector>

#include "causalgan/engine/loop/progress.h"
#include "causalgan/run/plan/plan.h"
#include "causalgan/scm/checks/label_fit.h"
#include "causalgan/scm/query/query.h"

namespace causalgan {

/// Each of these may be empty.
struct RunCallbacks {
  std::function<void()> on_start;  ///< after packing, when there begins to be something to save
  std::function<void(const Progress&)> on_step;
  std::function<bool()> should_stop;  ///< asked after each step; true saves and returns
};

/// Where an invocation left its run.
struct RunResult {
  bool finished = false;
  std::string stage;
  std::int64_t step = 0;
  fs::path figure;               ///< the do-versus-given grid; empty before the image stage
  fs::path report;               ///< empty after a request to stop
  std::vector<Query> examples;   ///< queries worth trying on this model
  LabelFit fit;                  ///< on rank 0, unless the image stage had begun before
  std::optional<Ledger> ledger;  ///< of a private run
  /// The step of the image checkpoint whose images were nearest to real ones; 0 if none was
  /// rated.
  std::int64_t best_checkpoint = 0;
};

/// Packs the images, trains each stage from where it stands, and writes the run folder.
/// All of the plan's ranks call it.
RunResult train_run(const RunPlan& plan, const RunCallbacks& callbacks = {});

/// Throws what `train_run` would throw for the images and the folders, but writes nothing.
void rehearse_run(const RunPlan& plan);

}  // namespace causalgan
