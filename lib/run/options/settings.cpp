#include "causalgan/run/options/settings.h"

#include <fmt/ranges.h>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

OptionValue parse_named(const Option& option, const std::string& text) try {
  return option.parse(text);
} catch (const InputError& error) {
  throw InputError("{}: {}", option.name(), error.what());
}

[[noreturn]] void refuse_key(const OptionList& options, const std::string& command,
                             const std::string& key) {
  std::vector<std::string> flags;
  for (const Option& option : options) {
    if (option.is_offered && !option.positional) flags.push_back(option.flag);
  }
  if (flags.empty()) throw InputError(R"("{}" is not a flag of {}, which has none)", key, command);
  throw InputError(R"("{:.80}" is not a flag of {}. {})", key, command,
                   suggest_name(key, flags, "flags"));
}

bool excludes(const OptionList& options, const std::string& flag, const std::string& other) {
  const Option* option = find_option(options, flag);
  return option != nullptr && std::ranges::count(option->excludes, other) > 0;
}

void require_company(const Option& option, const Settings& settings) {
  for (const std::string& other : option.excludes) {
    if (is_given(settings, other)) throw InputError("{} excludes --{}", option.name(), other);
  }
  for (const std::string& other : option.needs) {
    if (!is_given(settings, other)) throw InputError("{} requires --{}", option.name(), other);
  }
}

}  // namespace

const Option* find_option(const OptionList& options, const std::string& flag) {
  const auto found = std::ranges::find_if(
      options, [&](const Option& option) { return option.is_offered && option.flag == flag; });
  return found == options.end() ? nullptr : &*found;
}

Settings settings_for(const OptionList& options, const std::string& command, std::string key,
                      const std::vector<std::string>& values) {
  std::ranges::replace(key, '_', '-');
  const bool negated = find_option(options, key) == nullptr && key.starts_with("no-");
  const Option* option = find_option(options, key.substr(negated ? 3 : 0));
  if (option == nullptr || option->positional || (negated && !option->negatable))
    refuse_key(options, command, key);

  Settings settings;
  if (option->kind == Option::Kind::list) {
    for (const std::string& value : values) settings.push_back({option->flag, value});
    return settings;
  }
  // Several values stand for one text with commas, as in window = [0, 4095].
  const std::string text = fmt::to_string(fmt::join(values, ","));
  const OptionValue value = parse_named(*option, text);
  return {{option->flag, negated ? to_text(!std::get<bool>(value)) : text}};
}

Settings overrule(const OptionList& options, Settings weak, const Settings& strong) {
  std::erase_if(weak, [&](const Setting& loser) {
    return std::ranges::any_of(strong, [&](const Setting& winner) {
      return winner.flag == loser.flag || excludes(options, winner.flag, loser.flag) ||
             excludes(options, loser.flag, winner.flag);
    });
  });
  weak.insert(weak.end(), strong.begin(), strong.end());
  return weak;
}

bool is_given(const Settings& settings, const std::string& flag) {
  return std::ranges::count(settings, flag, &Setting::flag) > 0;
}

void apply_settings(const OptionList& options, const Settings& settings) {
  for (const Option& option : options) {
    if (!option.is_offered) continue;
    std::vector<std::string> texts;
    for (const auto& [flag, text] : settings) {
      if (flag == option.flag) texts.push_back(text);
    }
    if (texts.empty()) {
      if (option.required) throw InputError("{} is required", option.name());
      continue;
    }
    require_company(option, settings);
    option.set(option.kind == Option::Kind::list ? texts : parse_named(option, texts.back()));
  }
}

void require_effect(const OptionList& options, const Settings& settings) {
  for (const Option& option : options) {
    // A flag that sets several options is judged by the first.
    if (find_option(options, option.flag) != &option || !is_given(settings, option.flag)) continue;
    const auto unmet = std::ranges::find(option.only_for, false, &Condition::holds);
    if (unmet != option.only_for.end()) {
      throw InputError("{} applies only to {}{}{}", option.name(), unmet->text,
                       unmet->remedy.empty() ? "" : ". ", unmet->remedy);
    }
  }
}

}  // namespace causalgan
