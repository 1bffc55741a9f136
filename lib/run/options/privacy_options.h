#pragma once

#include "causalgan/core/option.h"
#include "causalgan/run/options/run_options.h"

namespace causalgan {

/// The part of declare_run_options that switches privacy on, and shares out its budget.
void declare_privacy_options(OptionList& list, RunOptions& run);

/// The names that `--dp-accountant` and the privacy calculator take.
Choices<Accountant> accountant_choices();

}  // namespace causalgan
