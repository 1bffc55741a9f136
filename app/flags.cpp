#include "flags.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/error.h"
#include "core/text.h"
#include "run/use/trained_run.h"

namespace causalgan::app {
namespace {

class SubcommandConfig final : public CLI::ConfigTOML {
 public:
  explicit SubcommandConfig(const CLI::App& app) : app_(app) {}

  /// The training commands parse twice, and a pipe can be read only once.
  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    if (!items_) items_ = read_items(input);
    return *items_;
  }

 private:
  std::vector<CLI::ConfigItem> read_items(std::istream& input) const {
    std::vector<CLI::ConfigItem> items;
    if (app_.get_subcommands().empty()) return items;
    const CLI::App& command = chosen_command(app_);
    const std::vector<std::string> section = command_words(command);
    for (CLI::ConfigItem& item : CLI::ConfigTOML::from_config(input)) {
      if (item.name == "++" || item.name == "--") continue;  // a section opens or closes
      if (!item.parents.empty() && item.parents != section) {
        if (app_.get_subcommand_no_throw(item.parents.front()) != nullptr) continue;
        throw InputError("--config: [{}] is not a command", item.parents.front());
      }
      std::ranges::replace(item.name, '_', '-');
      require_flag(command, item.name);
      if (is_overruled(*command.get_option("--" + item.name))) continue;
      // The first value that a flag gets stays, so a section's keys go before the general ones.
      const auto place = item.parents.empty() ? items.end() : items.begin();
      item.parents = section;
      items.insert(place, std::move(item));
    }
    return items;
  }

  /// By a flag on the command line that cannot go with it.
  static bool is_overruled(const CLI::Option& flag) {
    return std::ranges::any_of(flag.get_excludes(),
                               [](const CLI::Option* other) { return other->count() > 0; });
  }

  static void require_flag(const CLI::App& command, const std::string& name) {
    if (command.get_option_no_throw("--" + name) != nullptr) return;
    throw InputError(R"(--config: "{}" is not a flag of {}. Did you mean "{}"?)", name,
                     command.get_name(), nearest_name(name, flag_names(command)));
  }

  const CLI::App& app_;
  mutable std::optional<std::vector<CLI::ConfigItem>> items_;
};

}  // namespace

const CLI::App& chosen_command(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : chosen_command(*app.get_subcommands().front());
}

std::vector<std::string> command_words(const CLI::App& command) {
  if (command.get_parent() == nullptr) return {};
  std::vector<std::string> words = command_words(*command.get_parent());
  words.push_back(command.get_name());
  return words;
}

CLI::Option* add_list_flag(CLI::App& command, const std::string& name,
                           std::vector<std::string>& values, const std::string& type,
                           const std::string& help) {
  return command.add_option(name, values, help + ". May be repeated")
      ->type_name(type)
      ->allow_extra_args(false)
      ->take_all();
}

void add_query_flags(CLI::App& command, std::vector<std::string>& interventions,
                     std::vector<std::string>& evidence) {
  add_list_flag(command, "--do", interventions, "NAME=VALUE", "Set a node, whatever its causes");
  add_list_flag(command, "--given", evidence, "NAME=VALUE",
                "Keep only rows with this value, or in a range: 'x>3', x=2..4");
}

void add_run_argument(CLI::App& command, std::string& run) {
  command.add_option("run", run, "The run's folder")->required()->type_name("RUN");
}

void add_run_argument(CLI::App& command, RunChoice& run) {
  add_run_argument(command, run.folder);
  add_number(command, "--checkpoint", run.checkpoint, 1, 1e12,
             "Take the weights of this step (default: the newest)")
      ->type_name("STEP");
}

CLI::Option* add_json_flag(CLI::App& command, bool& json) {
  return command.add_flag("--json", json, "Print the result as JSON");
}

void add_devices_flag(CLI::App& command, std::string& devices) {
  command.add_option("--devices", devices, "auto, cpu, cuda, or a list such as cuda:0,cuda:1")
      ->type_name("LIST")
      ->capture_default_str();
}

std::vector<std::string> flag_names(const CLI::App& command) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options()) {
    names.insert(names.end(), option->get_lnames().begin(), option->get_lnames().end());
  }
  return names;
}

CLI::Validator within(double low, double high) {
  const auto check = [low, high](const std::string& text) {
    const std::optional<double> value = parse_number(text);
    if (value && *value >= low && *value <= high) return std::string();
    return fmt::format(R"(expected a number from {} to {}, not "{}")", low, high, text);
  };
  return CLI::Validator(check, "");
}

CLI::Option* add_seed_flag(CLI::App& command, std::uint64_t& seed) {
  const auto set = [&seed](const std::string& text) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, seed);
    if (error != std::errc() || stop != end) {
      throw InputError(R"(--seed: expected a whole number from 0 to 2^64 - 1, not "{}")", text);
    }
  };
  return command
      .add_option_function<std::string>("--seed", set, "Decides every random value (default: 0)")
      ->type_name("S");
}

void enable_config_files(CLI::App& app) {
  app.set_config("--config", "", "Read the command's flags from a TOML file")
      ->type_name("FILE.toml");
  app.config_formatter(std::make_shared<SubcommandConfig>(app));
  app.fallthrough();  // lets --config follow the subcommand
}

}  // namespace causalgan::app
