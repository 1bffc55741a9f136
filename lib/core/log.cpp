#include "causalgan/core/log.h"

#include <mutex>

namespace causalgan {
namespace {

std::mutex log_mutex;
LogSink log_sink;
thread_local int quiet_logs = 0;

ProgressSink progress_sink;

}  // namespace

void set_log_sink(LogSink sink) {
  const std::scoped_lock lock(log_mutex);
  log_sink = std::move(sink);
}

void set_progress_sink(ProgressSink sink) {
  progress_sink = std::move(sink);
}

void log_progress(const char* what, std::int64_t done, std::int64_t total) {
  if (progress_sink) progress_sink(what, done, total);
}

QuietLog::QuietLog() {
  ++quiet_logs;
}

QuietLog::~QuietLog() {
  --quiet_logs;
}

void log_message(LogLevel level, const std::string& message) {
  if (quiet_logs > 0 && level == LogLevel::info) return;
  const std::scoped_lock lock(log_mutex);
  if (log_sink) log_sink(level, message);
}

}  // namespace causalgan
