#pragma once

#include <string>
#include <vector>

#include "causalgan/core/files.h"
#include "causalgan/core/limits.h"

namespace causalgan {

/// The files in a folder and in all folders below it.
struct FileTree {
  std::vector<std::string> paths;  ///< relative to the folder, and sorted
  bool is_whole = true;            ///< false if the search stopped at its limit
};

/// Lists a folder's files, and looks at no more than `most` entries. It follows links, but not in
/// circles. It leaves out hidden entries, __MACOSX, and the folders of runs.
FileTree list_files(const fs::path& folder, std::size_t most = kMostFiles);

/// The same, but it throws InputError if the folder has more than kMostFiles entries.
std::vector<std::string> all_files(const fs::path& folder);

}  // namespace causalgan
