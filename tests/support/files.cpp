#include "support/files.h"

#include <cstdlib>

#include "causalgan/core/log.h"

namespace causalgan {

fs::path Scratch::write(const fs::path& name, std::string_view bytes) const {
  fs::path path = *this / name;
  make_folder(path.parent_path());
  File(path, File::Mode::write).write(bytes);
  return path;
}

CapturedLog::CapturedLog() {
  set_log_sink([this](LogLevel /*level*/, const std::string& message) { text += message + '\n'; });
}

CapturedLog::~CapturedLog() {
  set_log_sink(nullptr);
}

}  // namespace causalgan
