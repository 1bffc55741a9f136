#pragma once

#include <functional>

#include "causalgan/core/files.h"
#include "causalgan/data/download/manifest.h"

namespace causalgan {

struct TransferOptions {
  /// How many times each address is tried again after a fault that may be temporary.
  int retries = 3;
  /// The wait before the first retry. It doubles with each further retry.
  double first_wait_seconds = 1;
  double stall_seconds = 30;
  /// If set, this is called with the number of the file's bytes that have arrived so far.
  std::function<void(const ManifestFile&, std::uint64_t)> on_progress = nullptr;
};

/// Downloads a file into `folder`, trying its addresses in order. The bytes gather in NAME.part,
/// from which a later call resumes, and that file is renamed only once its size and checksum match.
/// Returns an empty list on success, and otherwise each address with the reason why it failed.
std::vector<std::string> fetch_file(const ManifestFile& file, const fs::path& folder,
                                    const TransferOptions& options);

}  // namespace causalgan
