#pragma once

#include "causalgan/core/option.h"
#include "causalgan/run/options/run_options.h"

namespace causalgan {

inline constexpr double kMostSteps = 1e15;

/// Every option of a run, bound to `options`. To add one, give RunOptions a field and declare it in
/// one of the files *_options.cpp beside this one. An option that only some image models have is
/// declared by those models (see ImageRecipe).
///
/// The conditions of the flags are worked out from the values that `options` has at this call.
OptionList declare_run_options(RunOptions& options);

/// The same list, followed by the options of one invocation: the flags of `train`, or without
/// `options.images`, those of `pretrain`.
OptionList declare_training_options(RunOptions& options, Invocation& invocation);

/// Throws InputError for a value that is out of range, or for values that cannot go together. It
/// accepts options that are still left open for the program to choose.
void require_valid(RunOptions options, Invocation invocation = {});

}  // namespace causalgan
