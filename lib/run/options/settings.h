#pragma once

#include <string>
#include <vector>

#include "causalgan/core/option.h"

// What a user asked for, as text, and how that reaches declared options.
namespace causalgan {

/// One use of a flag, from the command line, a config file or the library's API.
struct Setting {
  std::string flag;  ///< Without leading dashes.
  std::string text;
};

/// Of several settings of one flag, the last wins, unless the flag takes a list.
using Settings = std::vector<Setting>;

/// The first option that the command offers under `flag`, or null.
const Option* find_option(const OptionList& options, const std::string& flag);

/// The settings that a key and its values stand for. The key may have underscores for dashes, and
/// "no-" before a switch. Throws InputError if `command` has no such flag or a value is bad.
Settings settings_for(const OptionList& options, const std::string& command, std::string key,
                      const std::vector<std::string>& values);

/// `strong`, after those of `weak` whose flags it neither sets nor excludes.
Settings overrule(const OptionList& options, Settings weak, const Settings& strong);

bool is_given(const Settings& settings, const std::string& flag);

/// Sets the options' variables. Throws InputError for a bad value, for flags that exclude or need
/// each other, and if a required one is missing.
void apply_settings(const OptionList& options, const Settings& settings);

/// Throws InputError for a flag that would have no effect beside what the other options chose. The
/// options must have been declared with their final values.
void require_effect(const OptionList& options, const Settings& settings);

}  // namespace causalgan
