#include "program.h"

#include <csignal>

#include "causalgan/causalgan.h"
#include "causalgan/core/allocator.h"
#include "causalgan/core/files.h"
#include "causalgan/core/ranks/session.h"
#include "causalgan/core/text.h"
#include "commands.h"
#include "console.h"
#include "flags.h"
#include "original_flags.h"

namespace causalgan::app {
namespace {

/// Names the first word that no flag or command took, with the nearest that exists.
void refuse_extras(const CLI::App& app) {
  const std::vector<std::string> extras = app.remaining(/*recurse=*/true);
  if (extras.empty()) return;
  const std::string word = extras.front().substr(
      0, extras.front().starts_with("--") ? extras.front().find('=') : std::string::npos);
  const CLI::App& command = chosen_command(app);
  const std::string name = command_name(command);
  std::vector<std::string> inner;
  for (const CLI::App* subcommand : command.get_subcommands({}))
    inner.push_back(subcommand->get_name());
  if (!inner.empty()) {
    throw InputError(R"("{}" is not a command{}. The commands are: {})", word,
                     name.empty() ? "" : " of " + name, list_some(inner, inner.size()));
  }
  if (!word.starts_with('-')) {
    throw InputError(R"({0} did not expect "{1}". See: causalgan {0} --help)", name, word);
  }
  refuse_original_flag(word, name);
  throw InputError("{} has no flag {:.80}. {}", name, word,
                   suggest_name(word.substr(std::min(word.find_first_not_of('-'), word.size())),
                                flag_names(command), "flags", "--"));
}

/// Prints the help of the chosen command. For a group of commands, `all` adds that of each one.
void print_help(const CLI::App& app, const std::vector<Command>& commands, bool all) {
  if (!all) std::ranges::for_each(commands, hide_advanced_flags);
  std::string text = app.help();
  for (const Command& command : commands) {
    const CLI::App* group = command.parser->get_parent();
    if (all && (group == &chosen_command(app) || &app == &chosen_command(app)))
      text += "\n" + command.parser->help(std::string(trim("causalgan " + command_name(*group))));
  }
  print_result(text);
}

int run_program(std::vector<std::string> arguments, const Ranks& ranks) {
  CLI::App app(
      "Trains causal GANs, and samples what is observed (given) and what an action would cause "
      "(do).",
      "causalgan");
  app.set_version_flag("--version", fmt::format("causalgan {}", version()));
  app.footer(R"(Examples:
  causalgan train
  causalgan sample runs/001 --do Mustache=1 --out do.png
  causalgan train --help
  causalgan --causal_model big_causal_graph --is_pretrain True    (the original's flags))");
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->column_width(38);
  app.set_help_flag("-h,--help", "Print the common flags and exit");
  app.set_help_all_flag("--help-all", "Print all flags and exit");
  app.require_subcommand(0, 1);
  app.allow_extras();
  std::string config;
  app.add_option("--config", config, "Read the command's flags from a TOML file")
      ->type_name("FILE.toml")
      ->check(CLI::Validator(CLI::ExistingPath).description(""))
      ->take_last();
  app.fallthrough();  // This lets --config follow the subcommand.
  std::vector<Command> commands = add_commands(app, ranks);
  commands.push_back(add_explore(app, ranks));
  commands.push_back(add_serve(app, ranks));
  commands.push_back(add_reference(app, commands));
  std::ranges::for_each(commands, add_flags);

  if (is_original_command(arguments, app)) arguments = translate_original_command(arguments, ranks);
  try {
    app.parse(
        std::vector(arguments.rbegin(), arguments.rend()));  // CLI11 takes them last to first.
  } catch (const CLI::CallForVersion& request) {
    return ranks.leads() ? app.exit(request) : kDone;
  } catch (const CLI::Success& request) {
    print_help(app, commands,
               /*all=*/dynamic_cast<const CLI::CallForAllHelp*>(&request) != nullptr);
    return kDone;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}", error.what());
  }
  refuse_extras(app);
  for (const Command& command : commands) {
    if (!command.parser->parsed()) continue;
    const Settings settings = gather_settings(command, commands, config, given_settings(command));
    apply_settings(command.options, settings);
    ranks.require_same({{"the command", command.parser->get_name()}});
    return command.on_every_rank || ranks.leads() ? command.run(settings) : kDone;
  }
  if (ranks.leads()) fmt::print(stderr, "{}", app.help());
  return kBadInput;
}

}  // namespace

int program_main(int argc, char** argv) {
  std::optional<RankSession> session;
  try {
    // A limit on the size of files then makes a write fail, as a full disk does.
    std::signal(SIGXFSZ, SIG_IGN);
    // Work goes on when the reader of the log goes away.
    std::signal(SIGPIPE, SIG_IGN);
    keep_freed_memory();
    remove_abandoned_folders();
    start_console();
    const Ranks& ranks = session.emplace(print_error).ranks();
    set_console_rank(ranks.index);
    return run_program({argv + std::min(argc, 1), argv + argc}, ranks);
  } catch (const std::exception& error) {
    const auto [message, code] = explain(error);
    session ? session->fail(message, code) : print_error(message);
    return code;
  }
}

}  // namespace causalgan::app
