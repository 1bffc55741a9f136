#include <fmt/ranges.h>
#include "causalgan/graph/load_graph.h"
#include "commands.h"
#include "console.h"
#include "flags.h"

namespace causalgan::app {
namespace {

/// A line of the script's `case` for each command, the inner ones first.
void add_cases(const CLI::App& command, std::string& cases) {
  std::vector<std::string> words;
  for (const CLI::App* inner : command.get_subcommands({})) {
    words.push_back(inner->get_name());
    add_cases(*inner, cases);
  }
  const std::string path = command_name(command);
  cases += fmt::format("    '{}'*) commands='{}' flags='--{}' ;;\n", path.empty() ? "" : " " + path,
                       fmt::join(words, " "), fmt::join(flag_names(command), " --"));
}

std::string bash_script(const CLI::App& app) {
  std::string cases;
  add_cases(app, cases);
  return fmt::format(R"bash(_causalgan() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} commands flags
  case " ${{COMP_WORDS[*]:1:COMP_CWORD-1}}" in
{}  esac
  [[ ${{COMP_WORDS[COMP_CWORD - 1]}} != --graph ]] || commands='{}'
  [[ $word != -* ]] || commands=$flags
  COMPREPLY=($(compgen -W "$commands" -- "$word"))
}}
complete -o default -F _causalgan causalgan
)bash",
                     cases, fmt::join(built_in_graphs(), " "));
}

}  // namespace

Command add_completion(CLI::App& app) {
  CLI::App& command =
      *app.add_subcommand("completion", "Print a script that completes commands and flags in Bash");
  command.footer(R"(Examples:
  source <(causalgan completion))");
  return {&command, {}, [&app](const Settings& /*settings*/) {
            print_result(bash_script(app));
            return kDone;
          }};
}

}  // namespace causalgan::app
