#pragma once

#include <memory>
#include <string>
#include <vector>

#include "causalgan/core/files.h"
#include "causalgan/core/limits.h"

// These functions take a zip or tar file for a folder where a path names it or leads through it. An
// archive that a folder merely holds is listed as a file.
namespace causalgan {

bool path_exists(const fs::path& path);
bool is_folder(const fs::path& path);
bool is_file(const fs::path& path);

/// Returns a file's size and the time of its last change, as a text.
std::string file_stamp(const fs::path& path);

struct FolderEntry {
  std::string name;
  bool is_folder = false;
  bool is_link = false;
};
using FolderEntries = std::shared_ptr<const std::vector<FolderEntry>>;

/// Lists a folder in sorted order, without hidden entries and __MACOSX. Throws
/// fs::filesystem_error if it cannot be read.
FolderEntries entries_of(const fs::path& folder);

/// The paths of a folder's files, and those of its subfolders.
std::vector<fs::path> files_in(const fs::path& folder);
std::vector<fs::path> subfolders_of(const fs::path& folder);

/// While it lives, this thread reads each folder from the disk only once.
class FolderMemory {
 public:
  FolderMemory();
  FolderMemory(const FolderMemory&) = delete;
  FolderMemory& operator=(const FolderMemory&) = delete;
  ~FolderMemory();
};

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
