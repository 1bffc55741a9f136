#pragma once

#include "causalgan/core/files.h"
#include "causalgan/data/download/manifest.h"
#include "causalgan/data/verify.h"

// A dataset's folder lists its verified files in the file SHA256SUMS, in the format of sha256sum.
namespace causalgan {

/// Describes how the file's size or checksum differs from the manifest's. Returns an empty string
/// if both match.
std::string mismatch(const fs::path& path, const ManifestFile& file);

void record_checksum(const fs::path& folder, const ManifestFile& file);

/// Checks the files that SHA256SUMS lists, adds what is wrong to `problems`, and returns how many
/// files matched. A missing archive is no problem, because it may be deleted once it is unpacked.
std::int64_t verify_checksums(const fs::path& folder, std::vector<Problem>& problems);

}  // namespace causalgan
