#pragma once

#include <functional>

#include "core/files.h"
#include "download/manifest.h"

namespace causalgan {

struct TransferOptions {
  int retries = 3;                ///< of each address, after a fault that may pass
  double first_wait_seconds = 1;  ///< before a retry; it doubles each time
  double stall_seconds = 30;
  /// With the bytes that are there so far. It may be empty.
  std::function<void(const ManifestFile&, std::uint64_t)> on_progress = nullptr;
};

/// Tries the file's addresses in order. The bytes gather in NAME.part, from where a later call goes
/// on, and get the file's name only once size and checksum match.
/// Returns nothing on success, and otherwise each address with its reason.
std::vector<std::string> fetch_file(const ManifestFile& file, const fs::path& folder,
                                    const TransferOptions& options);

}  // namespace causalgan
