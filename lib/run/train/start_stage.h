#pragma once

#include "gan/start/picture_model.h"
#include "run/train/stage_training.h"

namespace causalgan {

/// The model that the run's generator starts from. The first call releases its statistics. All
/// ranks call it.
PictureModel released_picture_model(StageTraining& training);

}  // namespace causalgan
