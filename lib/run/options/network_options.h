#pragma once

#include "causalgan/core/option.h"
#include "causalgan/run/options/run_options.h"

// The parts of declare_run_options that shape the networks and their losses.
namespace causalgan {

/// The heading of the flags that only the paper's controller reads.
inline constexpr const char* kPaperScmGroup = "The paper's controller";

/// Holds unless the run takes its SCM from another run.
Condition trains_scm(const RunOptions& run);

void declare_scm_options(OptionList& list, RunOptions& run);

/// Declares the options that all image models have, and then each model's own.
void declare_image_options(OptionList& list, RunOptions& run);
void declare_editor_options(OptionList& list, RunOptions& run);

}  // namespace causalgan
