#include <httplib.h>

#include <regex>
#include <thread>

#include "causalgan/causalgan.h"
#include "causalgan/core/child_process.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/json.h"
#include "causalgan/core/log.h"
#include "causalgan/privacy/secure_random.h"
#include "causalgan/run/use/command_options.h"
#include "commands.h"
#include "console.h"
#include "explorer/answers.h"
#include "explorer/page_files.h"

// The explorer's web server. The page is at /?token=TOKEN, and all else is under /TOKEN/.
namespace causalgan::app {
namespace {

constexpr std::size_t kMostUploadBytes = 20'000'000;
constexpr const char* kLoopback = "127.0.0.1";

struct ExploreFlags {
  RunChoice run;
  int port = 0;
  bool opens_browser = true;
};

void send_json(httplib::Response& response, int status, const nlohmann::ordered_json& json) {
  response.status = status;
  response.set_content(dump_json(json, /*indent=*/-1), "application/json");
}

/// The status and the reason with which a request is refused before its body is read, if it is.
std::optional<std::pair<int, std::string>> refusal_of(const httplib::Request& request,
                                                      const std::string& token) {
  // A tunnel may have another port. Any other name could be that of a site which points here.
  static const std::regex local(R"((127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?)");
  const std::string host = request.get_header_value("Host");
  if (!std::regex_match(host, local)) return {{403, "the explorer answers only at localhost"}};
  if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host)
    return {{403, "the explorer answers only its own page"}};
  const std::string shown = request.path.size() > 1 ? request.path.substr(1, token.size())
                                                    : request.get_param_value("token");
  // The time that comparing hashes takes tells nothing about the token.
  if (hash_hex(shown) != hash_hex(token))
    return {{403, "open the whole address that causalgan explore printed, with its token"}};
  if (request.get_header_value_u64("Content-Length") > kMostUploadBytes)
    return {{413, fmt::format("a picture may have at most {} MB", kMostUploadBytes / 1'000'000)}};
  return std::nullopt;
}

void add_guards(httplib::Server& server, const std::string& token) {
  server.set_payload_max_length(kMostUploadBytes);
  server.set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src "
        "data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Referrer-Policy", "same-origin"},
       {"Cache-Control", "no-store"}});
  // The library's own options would let another process listen on the same port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_pre_routing_handler(
      [token](const httplib::Request& request, httplib::Response& response) {
        const auto refusal = refusal_of(request, token);
        if (!refusal) return httplib::Server::HandlerResponse::Unhandled;
        send_json(response, refusal->first, {{"error", refusal->second}});
        response.set_header("Connection", "close");
        return httplib::Server::HandlerResponse::Handled;
      });
  server.set_exception_handler([](const httplib::Request& /*request*/, httplib::Response& response,
                                  const std::exception_ptr& thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
      const auto [message, code] = explain(error);
      send_json(response, code == kBadInput ? 400 : 500, {{"error", message}});
    }
  });
}

void add_routes(httplib::Server& server, const std::string& token, ExplorerAnswers& answers) {
  using httplib::Request;
  using httplib::Response;
  server.Get("/", [token](const Request& /*request*/, Response& response) {
    response.set_content(fmt::format(fmt::runtime(page_file("index")), fmt::arg("token", token)),
                         "text/html; charset=utf-8");
  });
  server.Get(
      "/" + token + R"(/(\w{1,40})\.(js|css))", [](const Request& request, Response& response) {
        const std::string text(page_file(request.matches.str(1)));
        if (text.empty()) return send_json(response, 404, {{"error", "the page has no such file"}});
        response.set_content(text, request.matches[2] == "js" ? "text/javascript" : "text/css");
      });
  server.Post("/" + token + "/overview", [&](const Request& /*request*/, Response& response) {
    send_json(response, 200, {{"result", answers.overview()}});
  });
  server.Post("/" + token + R"(/(\w{1,40}))", [&](const Request& request, Response& response) {
    const ExplorerAnswers::Flags flags(request.params.begin(), request.params.end());
    send_json(response, 200, answers.answer(request.matches[1], flags, request.body));
  });
}

/// Opens the page through a file in `folder`, because other users can read a command's arguments.
void open_in_browser(const std::string& address, const fs::path& folder) {
  if (std::getenv("DISPLAY") == nullptr && std::getenv("WAYLAND_DISPLAY") == nullptr) return;
  const fs::path file = folder / "explore.html";
  File(file, File::Mode::write, kForOwnerAlone)
      .write(fmt::format(R"(<meta http-equiv="refresh" content="0; url={}">)", address));
  std::thread([file] {
    try {
      run_child({"xdg-open", file.string()}, "/dev/null");
    } catch (const Error& error) {
      print_error(fmt::format("{}. Open the address in a browser yourself.", error.what()));
    }
  }).detach();
}

ExitCode explore(const ExploreFlags& flags, const Ranks& ranks) {
  if (ranks.count > 1) throw InputError("explore runs as one process, and not under mpiexec");
  ExplorerAnswers answers(flags.run, ranks);
  answers.overview();  // This fails at once for a folder that is no run.
  const std::string token = hash_hex(SecureKey::fresh().bytes());
  httplib::Server server;
  server.set_tcp_nodelay(true);
  add_guards(server, token);
  add_routes(server, token, answers);
  const int port = flags.port == 0                              ? server.bind_to_any_port(kLoopback)
                   : server.bind_to_port(kLoopback, flags.port) ? flags.port
                                                                : -1;
  if (port < 0)
    throw InputError("--port {} is taken or forbidden. Leave it out to get a free one.",
                     flags.port);
  const std::string address = fmt::format("http://{}:{}/?token={}", kLoopback, port, token);
  print_result(address + '\n');
  log_info("The explorer runs until you press Ctrl-C.");
  const TemporaryFolder scratch;
  if (flags.opens_browser) open_in_browser(address, scratch.path());
  start_events(answers.sink());
  if (!server.listen_after_bind()) throw RunError("the explorer can no longer take connections");
  return kDone;
}

}  // namespace

Command add_explore(CLI::App& app, const Ranks& ranks) {
  const auto flags = std::make_shared<ExploreFlags>();
  CLI::App& command = *app.add_subcommand("explore", "Put questions to a run in the browser");
  OptionList options = declare_run_folder(flags->run.folder);
  const OptionSection section{options};
  section.add(flags->port,
              {.flag = "port",
               .bounds = {0, 65535},
               .help = "The port on this machine's loopback address; 0 takes a free one"});
  section.add(flags->opens_browser, {.flag = "browser",
                                     .help = "Open the page in a browser, if there is a desktop",
                                     .negatable = true});
  declare_machine(section, flags->run);
  command.footer(R"(Examples:
  causalgan explore runs/001
  causalgan explore runs/001 --port 8000 --no-browser)");
  return {&command, options,
          [flags, ranks](const Settings& /*settings*/) { return explore(*flags, ranks); }};
}

}  // namespace causalgan::app
