#pragma once

#include "causalgan/core/files.h"

namespace causalgan {

/// Whether libarchive recognises the file as a zip, tar or 7z archive.
bool is_archive(const fs::path& path);

/// Unpacks an archive, or a single compressed file, into `folder`. Existing files are kept.
///
/// Before it writes anything, it throws RunError if an entry would land outside the folder or is a
/// link, or if the entries together take more than `most_bytes`. A `most_bytes` of 0 means 20 times
/// the archive's size, and at least 1 GB. Each file appears whole or not at all.
void extract_archive(const fs::path& path, const fs::path& folder, std::uint64_t most_bytes);

}  // namespace causalgan
