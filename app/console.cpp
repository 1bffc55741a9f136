#include "console.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "causalgan/causalgan.h"
#include "causalgan/core/json.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"

namespace causalgan::app {
namespace {

std::atomic<bool> bar_is_showing = false;
int console_rank = 0;
bool every_rank_warns = false;
bool shows_information = true;
EventSink event_sink;
std::vector<std::string> warnings_so_far;

/// Returns whether the text was written. The reason for a failure is then in errno.
bool write_to(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

void erase_bar() {
  if (bar_is_showing) write_to(stderr, "\r\x1b[K");
  bar_is_showing = false;
}

void write_log(spdlog::level::level_enum level, std::string_view message) {
  static spdlog::logger logger("causalgan",
                               std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
  if (event_sink)
    return send_event(
        {{"event", level == spdlog::level::info ? "log" : "warning"}, {"text", message}});
  erase_bar();
  logger.set_pattern(level == spdlog::level::info ? "%v" : "%^%l:%$ %v");
  logger.log(level, message);
}

/// 0 if stderr is not a terminal that can redraw a line.
std::size_t terminal_columns() {
  const char* terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) == 0 || (terminal != nullptr && std::string_view(terminal) == "dumb"))
    return 0;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string describe_pace(const Progress& progress) {
  if (!progress.privacy) {
    return fmt::format(
        "{:.{}f} steps/s  {} {}", progress.steps_per_second,
        progress.steps_per_second < 100 ? 1 : 0,
        format_duration(progress.last ? progress.position.seconds : progress.seconds_left),
        progress.last ? "in all" : "left");
  }
  const auto& [epsilon, has_guarantee] = *progress.privacy;
  if (!epsilon) return "NOT PRIVATE";
  return fmt::format("epsilon {}{}", format_epsilon(*epsilon),
                     has_guarantee ? "" : " (NOT PRIVATE)");
}

std::string describe(const Progress& progress) {
  std::string text =
      fmt::format("{}/{}  {} ", progress.position.step, progress.steps, describe_pace(progress));
  for (const auto& [name, value] : progress.losses) text += fmt::format(" {} {:.3f}", name, value);
  for (const auto& [name, value] : progress.fit) text += fmt::format(" {} {:.3f}", name, value);
  return text;
}

void draw_bar(std::string_view name, double share, const std::string& details, bool last) {
  constexpr int kWidth = 20;
  std::string line =
      fmt::format("{:10} [{:{}}] {}", name,
                  std::string(static_cast<std::size_t>(kWidth * share), '='), kWidth, details);
  // A line that wraps could not be erased.
  if (const std::size_t columns = terminal_columns(); line.size() >= columns) {
    line.resize(std::min(columns - 1, line.rfind(' ', columns - 1)));
  }
  write_to(stderr, fmt::format("\r{}\x1b[K{}", line, last ? "\n" : ""));
  bar_is_showing = !last;
}

/// Whether `pause` has passed since this function last returned true.
bool is_time_to_show(std::chrono::milliseconds pause) {
  static std::chrono::steady_clock::time_point last_shown;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_shown < pause) return false;
  last_shown = now;
  return true;
}

void send_progress(std::string_view what, std::int64_t done, std::int64_t total,
                   const std::string& details) {
  send_event(
      {{"event", "progress"}, {"of", what}, {"done", done}, {"total", total}, {"text", details}});
}

}  // namespace

void start_console() {
  set_log_sink([](LogLevel level, const std::string& message) {
    if (level == LogLevel::warning) {
      if (std::ranges::count(warnings_so_far, message) > 0) return;
      warnings_so_far.push_back(message);
    }
    if (level == LogLevel::info && !shows_information) return;
    if (console_rank == 0) {
      write_log(level == LogLevel::warning ? spdlog::level::warn : spdlog::level::info, message);
    } else if (every_rank_warns && level == LogLevel::warning) {
      write_log(spdlog::level::warn, fmt::format("rank {}: {}", console_rank, message));
    }
  });
}

void start_events(EventSink sink) {
  event_sink = std::move(sink);
  set_progress_sink([](const char* what, std::int64_t done, std::int64_t total) {
    if (done == total || is_time_to_show(std::chrono::milliseconds(100)))
      send_progress(what, done, total, "");
  });
}

void send_event(const nlohmann::ordered_json& event) {
  if (event_sink) event_sink(event);
}

std::string ask_client(const nlohmann::ordered_json& event) {
  if (!event_sink) throw InputError(R"("-" stands for the client of serve, and there is none)");
  event_sink(event);
  std::string line;
  std::getline(std::cin, line);
  return parse_json(line).at("text");
}

void forget_warnings() {
  warnings_so_far.clear();
}

void set_console_rank(int rank) {
  console_rank = rank;
}

void drop_information() {
  shows_information = false;
}

void show_warnings_of_every_rank() {
  every_rank_warns = true;
}

const std::vector<std::string>& logged_warnings() {
  return warnings_so_far;
}

std::string json_text(const nlohmann::ordered_json& json) {
  return dump_json(json) + '\n';
}

void add_statement(nlohmann::ordered_json& json, const std::optional<Ledger>& ledger) {
  if (!ledger) return;
  const auto whole = nlohmann::ordered_json::parse(ledger->to_json_text());
  for (const char* key : {"private", "epsilon", "delta", "unit", "statement"})
    json["privacy"][key] = whole[key];
}

void add_lack_of_cover(nlohmann::ordered_json& json, const std::optional<Ledger>& ledger) {
  if (ledger) json["privacy"] = {{"private", false}, {"statement", kNotCovered}};
}

std::string program_name() {
  const char* called_as = std::getenv("CAUSALGAN_COMMAND");  // set by the scripts
  return shell_word(called_as == nullptr ? "causalgan" : called_as);
}

void print_result(std::string_view text) {
  if (event_sink) return send_event({{"event", "output"}, {"text", text}});
  if (console_rank != 0 || write_to(stdout, text)) return;
  if (errno == EPIPE) {  // A reader such as `head` has had enough, which needs no message.
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  }
  throw RunError("cannot write to standard output");
}

void print_summary(std::string_view text) {
  if (event_sink) return print_result(text);
  if (console_rank != 0 || write_to(stdout, text) || errno == EPIPE || errno == EIO) return;
  throw RunError("cannot write to standard output");
}

void print_error(std::string_view message) {
  write_log(spdlog::level::err, message);
}

void show_progress(const Progress& progress) {
  if (console_rank != 0) return;
  static const bool on_terminal = terminal_columns() > 0;
  if (!on_terminal && !event_sink) {
    if (progress.logged) log_info("{} step {}", progress.stage, describe(progress));
    return;
  }
  if (!progress.last && !is_time_to_show(std::chrono::milliseconds(100))) return;
  if (event_sink)
    return send_progress(progress.stage, progress.position.step, progress.steps,
                         describe_pace(progress));
  draw_bar(progress.stage,
           static_cast<double>(progress.position.step) / static_cast<double>(progress.steps),
           describe(progress), progress.last);
}

void show_transfer(const std::string& name, std::uint64_t bytes, std::uint64_t total) {
  static const bool on_terminal = terminal_columns() > 0;
  if (bytes < total && !is_time_to_show(std::chrono::milliseconds(on_terminal ? 100 : 10'000)))
    return;
  const std::string amount = fmt::format("{} of {}", format_bytes(bytes), format_bytes(total));
  if (!on_terminal) return log_info("{}: {}", name, amount);
  draw_bar(name, static_cast<double>(bytes) / static_cast<double>(total), amount, bytes == total);
}

}  // namespace causalgan::app
