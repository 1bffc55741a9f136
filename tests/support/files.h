#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "causalgan/causalgan.h"
#include "causalgan/core/files.h"

namespace causalgan {

class Scratch : public TemporaryFolder {
 public:
  fs::path operator/(const fs::path& name) const { return path() / name; }
  /// Creates the file and its folders, and returns its path.
  fs::path write(const fs::path& name, std::string_view bytes) const;
};

/// Collects what the library logs during its life.
class CapturedLog {
 public:
  CapturedLog();
  CapturedLog(const CapturedLog&) = delete;
  CapturedLog& operator=(const CapturedLog&) = delete;
  ~CapturedLog();

  std::string text;
};

/// Matches a callable that throws InputError with all of `parts` in its message.
template <typename... Parts>
auto refuses(Parts... parts) {
  return testing::ThrowsMessage<InputError>(testing::AllOf(testing::HasSubstr(parts)...));
}

}  // namespace causalgan
