#pragma once

#include <memory>
#include <optional>
#include <string>

#include "causalgan/engine/towers/placement.h"
#include "causalgan/run/options/settings.h"
#include "causalgan/run/plan/privacy_plan.h"
#include "causalgan/run/plan/training_data.h"
#include "causalgan/run/store/record.h"
#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// A run with its inputs read and checked and every choice made. Its folder has not been touched.
struct RunPlan {
  RunFolder folder;
  RunRecord record;
  bool goes_back = false;  ///< Whether the checkpoints after `--checkpoint` are set aside.
  bool resumes = false;
  TrainingData data;
  std::optional<PrivacyPlan> privacy;
  std::optional<Scm> borrowed;  ///< from --controller
  Placement scm_placement;
  Placement image_placement;
  Ranks ranks;
  Placement editor_placement = {};
  Placement start_placement = {};

  const RunOptions& options() const { return record.options; }
  Framing framing() const { return framing_of(options()); }
};

/// The options that `invocation` resumes, or nothing if it starts a run.
std::optional<RunOptions> resumed_options(const Invocation& invocation, const Ranks& ranks = {});

/// Throws InputError for anything that would stop the run, except an image that cannot be used.
/// All ranks call it, and it refuses them if their options or labels differ.
RunPlan plan_run(RunOptions options, Invocation invocation, const Ranks& ranks = {});

/// Plans the run that the settings of `train` ask for, or without `images`, those of `pretrain`. It
/// also refuses a flag that turns out to have no effect on this data.
RunPlan plan_request(const Settings& settings, bool images, const Ranks& ranks = {});

}  // namespace causalgan
