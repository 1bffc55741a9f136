#include "causalgan/run/options/config_file.h"

#include <toml++/toml.h>

#include <sstream>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

/// TOML does not allow a lone CR, with which some editors end their lines.
void end_lines_with_lf(std::string& text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
}

toml::table parse_toml(const std::string& text, const std::string& source) try {
  return toml::parse(text);
} catch (const toml::parse_error& error) {
  throw InputError(
      R"({}, line {}: this is not TOML. {}. Lines look like steps = 500 or graph = "my.dot", with quotes around text.)",
      source, error.source().begin.line, error.description());
}

/// A value as it would be typed after its flag.
std::string value_text(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* whole = value.as_integer()) return fmt::to_string(whole->get());
  if (const auto* real = value.as_floating_point()) return fmt::format("{:#}", real->get());
  if (!value.is_value()) throw InputError("a list cannot hold a list or a table");
  std::ostringstream text;
  text << toml::node_view(value);
  return text.str();
}

std::vector<std::string> value_texts(const toml::node& value) {
  if (!value.is_array()) return {value_text(value)};
  std::vector<std::string> texts;
  for (const toml::node& item : *value.as_array()) texts.push_back(value_text(item));
  return texts;
}

bool asks_for_privacy(const Settings& settings) {
  return is_given(settings, "dp-epsilon") || is_given(settings, "dp-noise");
}

class ConfigReader {
 public:
  ConfigReader(const std::string& source, const CommandOptions& commands,
               const std::string& command)
      : source_(source), commands_(commands), command_(command) {}

  Settings read(const toml::table& file) {
    read_section(file, "");
    Settings settings = overrule(*commands_.at(command_), sections_[""], sections_[command_]);
    if (find_option(*commands_.at(command_), "dp-epsilon") != nullptr &&
        !asks_for_privacy(settings))
      mind_stray_privacy();
    return settings;
  }

 private:
  /// `section` is a command's words, or empty for the top of the file.
  void read_section(const toml::table& table, const std::string& section) {
    for (const auto& [name, value] : table) {
      const std::string key(name.str());
      const std::string place = fmt::format("{}, line {}", source_, name.source().begin.line);
      if (value.is_table()) {
        const std::string inner = section.empty() ? key : fmt::format("{} {}", section, key);
        if (!commands_.contains(inner)) throw InputError("{}: [{}] is not a command", place, inner);
        read_section(*value.as_table(), inner);
        continue;
      }
      try {
        read_key(section, key, value);
      } catch (const InputError& error) {
        throw InputError("{}: {}", place, error.what());
      }
    }
  }

  void read_key(const std::string& section, std::string key, const toml::node& value) {
    std::ranges::replace(key, '_', '-');
    const std::string& command = section.empty() ? command_ : section;
    const OptionList& options = *commands_.at(command);
    if (find_option(options, key) == nullptr &&
        find_option(*commands_.at(command_), key) != nullptr) {
      throw InputError(
          R"("{}" stands under [{}], but that command has no such flag. To use it for {}, move it to the top of the file.)",
          key, section, command_);
    }
    Settings& settings = sections_[section];
    const Settings added = settings_for(options, command, key, value_texts(value));
    if (!added.empty() && is_given(settings, added.front().flag))
      throw InputError("--{} is set twice", added.front().flag);
    settings.insert(settings.end(), added.begin(), added.end());
  }

  /// Training that the user believes to be private cannot be taken back once it is published.
  void mind_stray_privacy() const {
    for (const auto& [section, settings] : sections_) {
      if (section == "privacy" && (is_given(settings, "epsilon") || is_given(settings, "noise"))) {
        throw InputError(
            "{}: [privacy] is for the calculator `causalgan privacy`, and would not make this run "
            "private. For that, put dp-epsilon at the top of the file. Otherwise, move the section "
            "to a file of its own.",
            source_);
      }
      if (asks_for_privacy(settings)) {
        log_warning("{} asks for privacy under [{}] alone, which does not apply to {}", source_,
                    section, command_);
      }
    }
  }

  const std::string& source_;
  const CommandOptions& commands_;
  const std::string& command_;
  std::map<std::string, Settings> sections_;
};

}  // namespace

Settings read_config(std::string text, const std::string& source, const CommandOptions& commands,
                     const std::string& command) {
  end_lines_with_lf(text);
  return ConfigReader(source, commands, command).read(parse_toml(text, source));
}

}  // namespace causalgan
