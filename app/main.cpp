#include <fmt/ranges.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "commands.h"
#include "console.h"
#include "core/allocator.h"
#include "core/error.h"
#include "core/text.h"
#include "core/version.h"
#include "flags.h"
#include "original_flags.h"
#include "ranks/session.h"

namespace causalgan::app {
namespace {

/// Names the first word that no flag or command took, with the nearest that exists.
void refuse_extras(const CLI::App& app) {
  const std::vector<std::string> extras = app.remaining(/*recurse=*/true);
  if (extras.empty()) return;
  const std::string word = extras.front().substr(
      0, extras.front().starts_with("--") ? extras.front().find('=') : std::string::npos);
  const CLI::App& command = chosen_command(app);
  const std::string name = fmt::format("{}", fmt::join(command_words(command), " "));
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
  throw InputError("{} has no flag {}. Did you mean --{}?", name, word,
                   nearest_name(word, flag_names(command)));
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
  app.option_defaults()->take_last();  // so that a script can append a flag to override it
  app.require_subcommand(0, 1);
  app.allow_extras();
  enable_config_files(app);
  std::vector commands = {add_pretrain(app, ranks), add_train(app, ranks),   add_sample(app),
                          add_query(app),           add_counterfactual(app), add_eval(app),
                          add_report(app),          add_figures(app),        add_status(app),
                          add_export(app),          add_privacy(app),        add_doctor(app, ranks),
                          add_completion(app)};

  for (const auto add_group : {add_graph_commands, add_data_commands}) {
    std::ranges::move(add_group(app), std::back_inserter(commands));
  }
  if (is_original_command(arguments, app)) arguments = translate_original_command(arguments, ranks);
  // CLI11 takes them last to first.
  const auto parse = [&] { app.parse(std::vector(arguments.rbegin(), arguments.rend())); };
  try {
    parse();
  } catch (const CLI::Success& request) {  // for help or the version
    return ranks.leads() ? app.exit(request) : kDone;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}", error.what());
  }
  refuse_extras(app);
  for (const Command& command : commands) {
    if (!command.parser->parsed()) continue;
    ranks.require_same({{"the command", command.parser->get_name()}});
    return command.on_every_rank || ranks.leads() ? command.run(parse) : kDone;
  }
  if (ranks.leads()) fmt::print(stderr, "{}", app.help());
  return kBadInput;
}

}  // namespace
}  // namespace causalgan::app

int main(int argc, char** argv) {
  using namespace causalgan;
  using namespace causalgan::app;
  std::optional<RankSession> session;
  const auto fail = [&](const std::string& message, ExitCode code) {
    session ? session->fail(message, code) : print_error(message);
    return code;
  };
  try {
    std::signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes then fails a write, as a full disk does
    keep_freed_memory();
    start_console();
    const Ranks& ranks = session.emplace(print_error).ranks();
    set_console_rank(ranks.index);
    return run_program({argv + std::min(argc, 1), argv + argc}, ranks);
  } catch (const InputError& error) {
    return fail(error.what(), kBadInput);
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(error.path1().string() + ": " + error.code().message(), kFailed);
  } catch (const std::exception& error) {
    return fail(error.what(), kFailed);
  }
}
