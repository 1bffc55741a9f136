#include "flags.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "causalgan/run/options/training_options.h"

namespace causalgan::app {
namespace {

CLI::Option* add_flag(CLI::App& parser, const Option& option, const std::string& help) {
  const std::string names = (option.letter != 0 ? fmt::format("-{},", option.letter) : "") +
                            option.name() + (option.negatable ? ",!--no-" + option.flag : "");
  if (option.kind == Option::Kind::on_off) return parser.add_flag(names, help)->take_all();
  CLI::Option* flag = parser.add_option(names, help)->type_name(placeholder_of(option));
  if (!option.positional) return flag->take_all();
  if (option.kind == Option::Kind::list) flag->expected(1, -1)->allow_extra_args()->take_all();
  return flag->required(option.required);
}

}  // namespace

const CLI::App& chosen_command(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : chosen_command(*app.get_subcommands().front());
}

std::string command_name(const CLI::App& command) {
  if (command.get_parent() == nullptr) return "";
  const std::string outer = command_name(*command.get_parent());
  return outer.empty() ? command.get_name() : outer + " " + command.get_name();
}

std::vector<std::string> flag_names(const CLI::App& command) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options()) {
    names.insert(names.end(), option->get_lnames().begin(), option->get_lnames().end());
  }
  return names;
}

std::vector<const Option*> offered_options(const Command& command) {
  std::vector<const Option*> offered;
  for (const Option& option : command.options) {
    if (find_option(command.options, option.flag) == &option) offered.push_back(&option);
  }
  std::ranges::stable_sort(offered, {}, [&](const Option* option) {
    const auto first_of_group = std::ranges::find(command.options, option->group, &Option::group);
    return std::pair(is_advanced(*option), first_of_group);
  });
  return offered;
}

bool is_advanced(const Option& option) {
  return !option.common && !option.group.empty();
}

std::string placeholder_of(const Option& option) {
  if (!option.placeholder.empty()) return option.placeholder;
  using enum Option::Kind;
  if (option.kind == choice) return fmt::to_string(fmt::join(option.choices, "|"));
  return option.kind == whole ? "N" : option.kind == real ? "X" : option.kind == seed ? "S" : "";
}

std::string full_help(const Command& command, const Option& option) {
  const std::string value = command.defaults && command.defaults().contains(option.flag)
                                ? command.defaults().at(option.flag)
                                : shown_default(option);
  std::string help = option.help + (value.empty() ? "." : fmt::format(" (default: {}).", value));
  if (option.required && !option.positional) help += " It is required.";
  if (option.kind == Option::Kind::list && !option.positional) help += " It may be repeated.";
  std::vector<std::string> scopes;
  scopes.reserve(option.only_for.size());
  for (const Condition& condition : option.only_for) scopes.push_back(condition.text);
  if (!scopes.empty())
    help += fmt::format(" It applies only to {}.", fmt::join(scopes, ", and only to "));
  for (const std::string& other : option.needs) help += fmt::format(" It needs --{}.", other);
  if (!option.excludes.empty())
    help += fmt::format(" It cannot go with --{}.", fmt::join(option.excludes, " or --"));
  return help;
}

void add_flags(const Command& command) {
  for (const Option* option : offered_options(command)) {
    CLI::Option* flag = add_flag(*command.parser, *option, full_help(command, *option));
    if (is_advanced(*option)) flag->group(option->group);
  }
}

void hide_advanced_flags(const Command& command) {
  int hidden = 0;
  for (const Option* option : offered_options(command)) {
    if (!is_advanced(*option)) continue;
    command.parser->get_option(option->name())->group("");
    ++hidden;
  }
  if (hidden == 0) return;
  command.parser->footer(fmt::format("These are the common flags. --help-all shows {} more.\n\n{}",
                                     hidden, command.parser->get_footer()));
}

Settings given_settings(const Command& command) {
  Settings settings;
  for (const Option* option : offered_options(command)) {
    for (const std::string& text : command.parser->get_option(option->name())->results())
      settings.push_back({option->flag, text});
  }
  return settings;
}

void add_json_option(OptionList& options, bool& json, std::vector<std::string> needs) {
  OptionSection{options}.add(
      json, {.flag = "json", .help = "Print the result as JSON", .needs = std::move(needs)});
}

std::vector<std::string> with_dataset_flags(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"labels-from-names", "sheet", "join", "map", "list-column", "where",
                             "keep-all-pictures"});
  return flags;
}

void borrow_training_options(OptionList& options, RunOptions& run, Invocation& invocation,
                             const std::vector<std::string>& flags) {
  const OptionList of_train = declare_training_options(run, invocation);
  for (const std::string& flag : flags) {
    options.push_back(*find_option(of_train, flag));
    options.back().group.clear();
  }
}

}  // namespace causalgan::app
