#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "causalgan/causalgan.h"

namespace causalgan {

void log_message(LogLevel level, const std::string& message);

using ProgressSink = std::function<void(const char* what, std::int64_t done, std::int64_t total)>;

/// Sends the calls of log_progress to `sink`. They are dropped while none is set.
void set_progress_sink(ProgressSink sink);

/// Tells how far long work has come, outside of training.
void log_progress(const char* what, std::int64_t done, std::int64_t total);

/// Drops this thread's messages of level `info` for as long as it lives.
class QuietLog {
 public:
  QuietLog();
  ~QuietLog();
  QuietLog(const QuietLog&) = delete;
  QuietLog& operator=(const QuietLog&) = delete;
};

template <typename... Args>
void log_info(fmt::format_string<Args...> format, Args&&... args) {
  log_message(LogLevel::info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void log_warning(fmt::format_string<Args...> format, Args&&... args) {
  log_message(LogLevel::warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace causalgan
