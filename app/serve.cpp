#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <nlohmann/json.hpp>
#include <thread>

#include "causalgan/causalgan.h"
#include "causalgan/core/files.h"
#include "causalgan/core/json.h"
#include "commands.h"
#include "console.h"
#include "flags.h"

// docs/python.md describes the requests and the events.
namespace causalgan::app {
namespace {

/// Stops the work once nobody reads the events, which lets a run save. It first removes the
/// `scratch` folder, in which the client may have left real rows.
void end_with_reader(const fs::path& scratch) {
  std::thread([scratch] {
    pollfd output{STDOUT_FILENO, /*events=*/0, /*revents=*/0};
    while (poll(&output, 1, /*timeout=*/-1) < 1) continue;
    std::error_code ignored;
    fs::remove_all(scratch, ignored);
    kill(getpid(), SIGTERM);
  }).detach();
}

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

ExitCode serve(const Ranks& ranks) {
  if (ranks.count > 1) throw InputError("serve runs as one process, and not under mpiexec");
  const TemporaryFolder scratch;
  start_events();
  end_with_reader(scratch.path());
  send_event({{"event", "ready"}, {"scratch", scratch.path().string()}});
  for (std::string line; std::getline(std::cin, line);) {
    forget_warnings();
    nlohmann::ordered_json end = {{"event", "end"}};
    try {
      end["status"] = run_request(parse_json(line), ranks);
    } catch (const std::exception& error) {
      const auto [message, code] = explain(error);
      end["status"] = code;
      end["error"] = message;
    }
    send_event(end);
  }
  return kDone;
}

}  // namespace

Command add_serve(CLI::App& app, const Ranks& ranks) {
  CLI::App& command = *app.add_subcommand(
      "serve", "Run commands that arrive as JSON on standard input, as the Python package does");
  command.footer(R"(Examples:
  echo '{"command": "graph list", "settings": [["json", "true"]]}' | causalgan serve)");
  return {&command, {}, [ranks](const Settings& /*settings*/) { return serve(ranks); }};
}

}  // namespace causalgan::app
