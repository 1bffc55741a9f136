#include "requests.h"

#include "causalgan/causalgan.h"
#include "causalgan/core/files.h"
#include "causalgan/core/json.h"
#include "commands.h"
#include "console.h"
#include "flags.h"

namespace causalgan::app {
namespace {

ExitCode run_request(const nlohmann::ordered_json& request, const Ranks& ranks) {
  if (request.contains("directory")) fs::current_path(request["directory"].get<std::string>());
  // Each request gets new options, which have their defaults.
  CLI::App app;
  const std::vector<Command> commands = add_commands(app, ranks);
  const std::string name = request.at("command");
  const auto chosen = std::ranges::find(
      commands, name, [](const Command& command) { return command_name(*command.parser); });
  if (chosen == commands.end()) throw InputError(R"("{}" is not a command)", name);
  Settings given;
  for (const auto& pair : request.value("settings", nlohmann::ordered_json::array())) {
    const Setting& setting = given.emplace_back(pair.at(0), pair.at(1));
    if (find_option(chosen->options, setting.flag) == nullptr)
      throw InputError("{} has no flag --{}", name, setting.flag);
  }
  const Settings settings = gather_settings(*chosen, commands, request.value("config", ""), given);
  apply_settings(chosen->options, settings);
  return chosen->run(settings);
}

}  // namespace

void answer_request(const std::string& request, const Ranks& ranks) {
  forget_warnings();
  nlohmann::ordered_json end = {{"event", "end"}};
  try {
    end["status"] = run_request(parse_json(request), ranks);
  } catch (const std::exception& error) {
    const auto [message, code] = explain(error);
    end["status"] = code;
    end["error"] = message;
  }
  send_event(end);
}

}  // namespace causalgan::app
