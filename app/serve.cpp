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
#include "requests.h"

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

ExitCode serve(const Ranks& ranks) {
  if (ranks.count > 1) throw InputError("serve runs as one process, and not under mpiexec");
  const TemporaryFolder scratch;
  start_events([](const nlohmann::ordered_json& event) {
    // A failure to write ends the process, through end_with_reader.
    std::cout << dump_json(event, /*indent=*/-1) + '\n' << std::flush;
  });
  end_with_reader(scratch.path());
  send_event({{"event", "ready"}, {"scratch", scratch.path().string()}});
  for (std::string line; std::getline(std::cin, line);) answer_request(line, ranks);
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
