#pragma once

#include <string>
#include <vector>

#include "causalgan/run/options/run_options.h"

namespace c10 {
struct Device;
}

namespace causalgan {

class StageTraining;
struct Placement;
struct Position;
struct Ranks;
struct RunPlan;
struct RunRecord;

/// One kind of stage. A run trains its stages in order, and each learns from those before it.
///
/// To add one, give RunOptions its StageOptions and RunPlan its Placement, write a file like
/// run/train/image_stage.cpp, and list it in stages.cpp. Planning, the privacy budget, resuming and
/// `status` go through the list.
struct StageKind {
  const char* name;  ///< In checkpoints, metrics and the privacy ledger.
  StageOptions RunOptions::* options;
  Placement RunPlan::* placement;

  bool (*is_in)(const RunOptions&);
  /// Whether the run takes the stage's result from another run, instead of training it.
  bool (*is_borrowed)(const RunOptions&) = [](const RunOptions& /*options*/) { return false; };
  /// Whether the stage may end before its last step, once it is good enough.
  bool (*may_converge)(const RunOptions&) = [](const RunOptions& /*options*/) { return false; };
  /// Whether the stages before it must stay as they are once it has begun.
  bool fixes_earlier_stages = true;
  /// How many batches of real rows a step reads. In a private run, each is one noisy update, and a
  /// stage that reads none costs no budget.
  double (*batches_per_step)(const RunOptions&);

  Placement (*place)(const RunRecord&, const std::vector<c10::Device>&, const Ranks&);
  /// What the plan says about the stage: one line before its batches, and any others after them.
  std::vector<std::string> (*describe)(const RunPlan&);
  /// Trains the stage from where it stands, and writes its weights into the run's folder.
  Position (*train)(StageTraining&, const StageKind&);
};

/// Every kind of stage, in the order of training.
const std::vector<StageKind>& stage_kinds();
const StageKind& stage_named(const std::string& name);

/// The stages that a run has, in order.
std::vector<StageKind> stages_of(const RunOptions& options);
/// Those of its stages that it does not borrow.
std::vector<StageKind> trained_stages_of(const RunOptions& options);

StageKind scm_stage_kind();
StageKind start_stage_kind();
StageKind image_stage_kind();
StageKind editor_stage_kind();

}  // namespace causalgan
