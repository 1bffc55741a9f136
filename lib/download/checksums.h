#pragma once

#include "core/files.h"
#include "data/verify.h"
#include "download/manifest.h"

// A dataset's folder lists the files that were verified in SHA256SUMS, as sha256sum writes it.
namespace causalgan {

/// How the file differs from what the manifest says. Empty if it does not.
std::string mismatch(const fs::path& path, const ManifestFile& file);

void record_checksum(const fs::path& folder, const ManifestFile& file);

/// Checks what SHA256SUMS lists, and adds to `problems`. Returns how many files matched. An archive
/// that is gone is no problem, as it may be deleted once it is unpacked.
std::int64_t verify_checksums(const fs::path& folder, std::vector<Problem>& problems);

}  // namespace causalgan
