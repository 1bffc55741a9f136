#include "support/files.h"

#include <cstdlib>

#include "core/log.h"

namespace causalgan {

Scratch::Scratch() {
  std::string pattern = (fs::temp_directory_path() / "causalgan-test-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw RunError("cannot create {}", pattern);
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const fs::path& name, std::string_view bytes) const {
  fs::path path = path_ / name;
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
