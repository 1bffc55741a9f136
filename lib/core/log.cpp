#include "core/log.h"

#include <mutex>

namespace causalgan {
namespace {

std::mutex log_mutex;
LogSink log_sink;

}  // namespace

void set_log_sink(LogSink sink) {
  const std::scoped_lock lock(log_mutex);
  log_sink = std::move(sink);
}

void log_message(LogLevel level, const std::string& message) {
  const std::scoped_lock lock(log_mutex);
  if (log_sink) log_sink(level, message);
}

}  // namespace causalgan
