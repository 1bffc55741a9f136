#pragma once

#include "causalgan/run/train/stage_training.h"

// The ways of the first stage that never fit to the rows themselves.
namespace causalgan {

/// The SCM that a private run's one release of statistics gives. All ranks call this.
Scm released_scm(StageTraining& training);

/// Trains the stage by the steps of a RoundObjective.
Position train_scm_in_rounds(StageTraining& training, const StageKind& kind);

}  // namespace causalgan
