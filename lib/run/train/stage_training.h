#pragma once

#include "causalgan/engine/loop/loop.h"
#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/image/gan/generator.h"
#include "causalgan/run/stages.h"
#include "causalgan/run/train/training.h"

namespace causalgan {

/// With more nodes than this, the work after training takes long enough to be announced.
inline constexpr std::size_t kManyNodes = 500;

/// What the stages of one invocation share while they train.
class StageTraining {
 public:
  /// Both must outlive this.
  StageTraining(const RunPlan& plan, const RunCallbacks& callbacks);

  /// What train_stage needs to know of a stage. In a private run, this opens the stage's account in
  /// the ledger, and closes that of the stage before.
  Stage begin(const StageKind& kind);
  /// The same for a stage that reads no real row, and draws its batches from `rows` of its own.
  Stage begin_without_data(const StageKind& kind, std::int64_t rows) const;

  /// Returns the statistics that the ledger charges for under `name`. The first time, rank 0 gets
  /// them from `release`, charges them and saves them. After that they come from their file.
  TensorFile release_once(const std::string& name,
                          const std::function<TensorFile(const Charge&)>& release);
  /// What the steps taken so far have cost, to be saved with weights. It is empty unless the run is
  /// private.
  std::string receipt() const;

  bool is_asked_to_stop() const { return callbacks.should_stop && callbacks.should_stop(); }

  const RunPlan& plan;
  const RunCallbacks& callbacks;
  RunResult result;                    ///< Each stage adds what it has found or drawn.
  std::optional<Scm> scm;              ///< The first stage leaves it here for the others.
  std::optional<Generator> generator;  ///< The image stage leaves it here, on the CPU.

 private:
  Stage stage_with(const StageKind& kind, BatchPlan batches) const;

  Clock::time_point deadline_ = Clock::time_point::max();
  std::optional<Spending> spending_;
};

}  // namespace causalgan
