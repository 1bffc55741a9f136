#pragma once

#include "causalgan/core/option.h"
#include "causalgan/run/options/run_options.h"

namespace causalgan {

/// Declares the flags that say how a dataset is read.
void declare_dataset_options(OptionList& list, RunOptions& run);

}  // namespace causalgan
