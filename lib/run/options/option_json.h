#pragma once

#include "causalgan/core/json.h"
#include "causalgan/core/option.h"

// Options in run.json. A key such as "options.gan.width" is a path through nested objects.
namespace causalgan {

/// Writes the value of each option that has a key.
void write_options(const OptionList& options, nlohmann::ordered_json& json);

/// Sets the options' variables. An option that the document lacks keeps its value, so that options
/// can be added within a format. Throws InputError, which names the key, for a bad value.
void read_options(const OptionList& options, const nlohmann::ordered_json& json);

}  // namespace causalgan
