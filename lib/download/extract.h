#pragma once

#include "core/files.h"

namespace causalgan {

/// Whether libarchive takes it for an archive of files: zip, tar, 7z and their like.
bool is_archive(const fs::path& path);

/// Unpacks an archive, or a single compressed file, into `folder`. What is there already stays.
///
/// Before it writes anything, it throws RunError if an entry would land outside the folder or is a
/// link, or if all take more than `most_bytes`. With 0, that is 20 times the archive's size, and at
/// least 1 GB. Each file appears whole or not at all.
void extract_archive(const fs::path& path, const fs::path& folder, std::uint64_t most_bytes);

}  // namespace causalgan
