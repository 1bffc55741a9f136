#pragma once

#include <map>
#include <optional>

#include "causalgan/run/options/run_options.h"
#include "causalgan/run/options/settings.h"

namespace causalgan {

/// What `train` or `pretrain` is asked to do.
struct TrainingRequest {
  RunOptions options;
  Invocation invocation;
};

/// The settings alone, over the plainest defaults. That tells which run is to be resumed, if any.
TrainingRequest read_request(const Settings& settings, bool images);

/// The settings over the options of the run that is `resumed`, or else over the defaults of the
/// preset, the model and the privacy that they choose. Throws InputError for a bad value, and for a
/// flag that does not apply to those choices. The default batches are sized for that many `gpus`.
TrainingRequest resolve_request(const Settings& settings, bool images,
                                const std::optional<RunOptions>& resumed, int gpus = 1);

/// The default of each training flag as the help shows it, by flag. It comes from the first model
/// and preset that have the flag, and is empty where the program chooses the value.
std::map<std::string, std::string> training_defaults(bool images);

}  // namespace causalgan
