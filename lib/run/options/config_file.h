#pragma once

#include <map>
#include <string>

#include "causalgan/run/options/settings.h"

namespace causalgan {

/// The options of each command, under its words, such as "train" or "data download".
using CommandOptions = std::map<std::string, const OptionList*>;

/// The settings that a TOML file holds for `command`. Keys at the top of the file and under the
/// command's own section apply to it, and the section's win.
///
/// Every key of every section is checked against its command, so that a setting under the wrong
/// heading is never lost in silence. Throws InputError, which names `source` and the line.
Settings read_config(std::string text, const std::string& source, const CommandOptions& commands,
                     const std::string& command);

}  // namespace causalgan
