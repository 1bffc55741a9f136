#pragma once

#include "causalgan/core/option.h"
#include "causalgan/run/options/run_options.h"

namespace causalgan {

/// Declares the options that hold for one command, and not for the whole run: where it starts, how
/// long it goes on, and the hardware that it uses.
void declare_invocation_options(OptionList& list, Invocation& now, const RunOptions& run);

}  // namespace causalgan
