#pragma once

#include "causalgan/image/gan/start/image_statistics_model.h"
#include "causalgan/run/train/stage_training.h"

namespace causalgan {

/// The model that the run's generator starts from. The first call releases its statistics. All
/// ranks call it.
ImageStatisticsModel released_statistics_model(StageTraining& training);

}  // namespace causalgan
