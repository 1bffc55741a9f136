#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "commands.h"
#include "console.h"
#include "flags.h"

namespace causalgan::app {
namespace {

/// Markdown would read these as the end of a table's cell, or as HTML.
std::string table_cell(const std::string& text) {
  std::string cell;
  for (const char c : text) cell += c == '|' || c == '<' ? std::string{'\\', c} : std::string{c};
  return cell;
}

const char* resume_rule(OnResume rule) {
  switch (rule) {
    case OnResume::may_change:
      break;
    case OnResume::fixed:
      return " A resumed run cannot change it.";
    case OnResume::fixed_if_private:
      return " A resumed private run cannot change it.";
    case OnResume::fixed_after_stage:
      return " It is fixed once the next stage has begun.";
    case OnResume::stays_off:
      return " A resumed run cannot raise it from 0.";
    case OnResume::stays_on_after_stage:
      return " It cannot become 0 once the next stage has begun.";
  }
  return "";
}

std::string flag_row(const Command& command, const Option& option) {
  const std::string placeholder = placeholder_of(option);
  std::string spelling = option.positional     ? placeholder
                         : placeholder.empty() ? option.name()
                                               : option.name() + " " + placeholder;
  if (option.letter != 0) spelling = fmt::format("-{}, {}", option.letter, spelling);
  if (option.negatable) spelling += ", --no-" + option.flag;
  const bool is_number = option.kind == Option::Kind::whole || option.kind == Option::Kind::real;
  const bool resumes = find_option(command.options, "resume") != nullptr;
  return fmt::format(
      "| `{}` | {} | {}{} |\n", table_cell(spelling),
      is_number ? fmt::format("{:g} to {:g}", option.bounds.low, option.bounds.high) : "",
      table_cell(full_help(command, option)), resumes ? resume_rule(option.on_resume) : "");
}

std::string command_section(const Command& command) {
  std::string text = fmt::format("\n## {}\n\n{}.\n", command_name(*command.parser),
                                 command.parser->get_description());
  std::optional<std::string> group;
  for (const Option* option : offered_options(command)) {
    if (const std::string own = is_advanced(*option) ? option->group : ""; group != own) {
      if (!own.empty()) text += fmt::format("\n### {}\n", own);
      text += "\n| flag | range | meaning |\n| --- | --- | --- |\n";
      group = own;
    }
    text += flag_row(command, *option);
  }
  return text;
}

std::string reference_text(const std::vector<Command>& commands) {
  std::string text = R"(# Flags

Every command also takes `--help`, `--help-all` and `--config`. Whole numbers are decimal, even with
leading zeros.
)";
  for (const Command& command : commands) {
    if (command_name(*command.parser) != "pretrain") {
      text += command_section(command);
      continue;
    }
    text += fmt::format(
        "\n## pretrain\n\n{}. It takes the flags of [`train`](#train) that do not concern images, "
        "and its `--steps` counts the controller's steps.\n",
        command.parser->get_description());
  }
  return text;
}

nlohmann::ordered_json reference_json(const std::vector<Command>& commands) {
  constexpr std::array kKindNames = {"switch", "whole", "whole", "real", "text", "choice", "list"};
  nlohmann::ordered_json json;
  for (const Command& command : commands) {
    auto& flags = json[command_name(*command.parser)] = nlohmann::ordered_json::object();
    for (const Option* option : offered_options(command)) {
      flags[option->flag] = {{"kind", kKindNames.at(static_cast<std::size_t>(option->kind))},
                             {"choices", option->choices},
                             {"help", full_help(command, *option)}};
    }
  }
  return json;
}

}  // namespace

Command add_reference(CLI::App& app, const std::vector<Command>& commands) {
  CLI::App& command =
      *app.add_subcommand("reference", "Print every flag of every command, as Markdown");
  command.footer(R"(Examples:
  causalgan reference > flags.md)");
  const auto json = std::make_shared<bool>();
  OptionList options;
  add_json_option(options, *json);
  return {&command, options, [&commands, json](const Settings& /*settings*/) {
            print_result(*json ? json_text(reference_json(commands)) : reference_text(commands));
            return kDone;
          }};
}

}  // namespace causalgan::app
