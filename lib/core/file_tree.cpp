#include "causalgan/core/file_tree.h"

#include <algorithm>
#include <deque>
#include <set>
#include <unordered_map>

#include "causalgan/causalgan.h"
#include "causalgan/core/archive.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

struct Branch {
  std::string prefix;  // its path within the tree, which is empty or ends in a slash
  /// The real place of each link that led here. Meeting one of them again would close a circle.
  std::set<fs::path> links;
};

/// Follows the link `entry` from `branch`. Returns false if that would lead in a circle.
bool follow_link(const fs::path& entry, Branch& branch) {
  std::error_code broken;
  const fs::path target = fs::canonical(entry, broken);
  const fs::path here = fs::canonical(entry.parent_path(), broken);
  const bool leads_upwards = std::ranges::mismatch(target, here).in1 == target.end();
  return !leads_upwards && branch.links.insert(target).second;
}

struct RememberedFolders {
  int holders = 0;
  std::unordered_map<std::string, FolderEntries> entries;
};

RememberedFolders& remembered_folders() {
  thread_local RememberedFolders folders;
  return folders;
}

std::vector<FolderEntry> entries_in_archive(const PlaceInArchive& folder) {
  const Archive::Members& members = folder.archive->members();
  const std::string prefix = folder.inner.empty() ? "" : folder.inner + '/';
  std::vector<FolderEntry> entries;
  for (auto member = members.lower_bound(prefix);
       member != members.end() && member->first.starts_with(prefix);) {
    const std::string rest = member->first.substr(prefix.size());
    const std::size_t slash = rest.find('/');
    const FolderEntry& entry =
        entries.emplace_back(FolderEntry{rest.substr(0, slash), slash != std::string::npos});
    // The character 0 follows the slash, so this passes over all that the subfolder holds.
    member = entry.is_folder ? members.lower_bound(prefix + entry.name + '0') : std::next(member);
  }
  return entries;
}

std::vector<FolderEntry> read_folder(const fs::path& folder) {
  std::vector<FolderEntry> entries;
  if (const auto place = find_in_archive(folder, /*or_itself=*/true)) {
    entries = entries_in_archive(*place);
  } else {
    std::error_code broken;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      entries.push_back(
          {entry.path().filename().string(), entry.is_directory(broken), entry.is_symlink(broken)});
    }
  }
  std::erase_if(entries, [](const FolderEntry& entry) {
    return entry.name.starts_with('.') || entry.name == "__MACOSX";
  });
  std::ranges::sort(entries, {}, &FolderEntry::name);
  return entries;
}

FolderEntries entries_if_readable(const fs::path& folder) try {
  return entries_of(folder);
} catch (const fs::filesystem_error&) {
  return std::make_shared<std::vector<FolderEntry>>();
}

std::vector<fs::path> paths_in(const fs::path& folder, bool of_folders) {
  const FolderEntries entries = entries_of(folder);
  std::vector<fs::path> paths;
  for (const FolderEntry& entry : *entries) {
    if (entry.is_folder == of_folders) paths.push_back(folder / entry.name);
  }
  return paths;
}

}  // namespace

bool path_exists(const fs::path& path) {
  const auto place = find_in_archive(path);
  return place ? place->member() != nullptr || place->is_folder() : fs::exists(path);
}

bool is_folder(const fs::path& path) {
  const auto place = find_in_archive(path, /*or_itself=*/true);
  return place ? place->is_folder() : fs::is_directory(path);
}

bool is_file(const fs::path& path) {
  const auto place = find_in_archive(path);
  std::error_code unusable;
  return place ? place->member() != nullptr : fs::is_regular_file(path, unusable);
}

std::string file_stamp(const fs::path& path) {
  const auto place = find_in_archive(path);
  const fs::path& file = place ? place->archive->path() : path;
  std::error_code missing;
  return fmt::format("{} {}", fs::file_size(file, missing),
                     fs::last_write_time(file, missing).time_since_epoch().count());
}

FolderEntries entries_of(const fs::path& folder) {
  RememberedFolders& memory = remembered_folders();
  if (memory.holders == 0) return std::make_shared<std::vector<FolderEntry>>(read_folder(folder));
  FolderEntries& entries = memory.entries[fs::absolute(folder / "").lexically_normal().string()];
  if (!entries) entries = std::make_shared<std::vector<FolderEntry>>(read_folder(folder));
  return entries;
}

std::vector<fs::path> files_in(const fs::path& folder) {
  return paths_in(folder, /*of_folders=*/false);
}

std::vector<fs::path> subfolders_of(const fs::path& folder) {
  return paths_in(folder, /*of_folders=*/true);
}

FolderMemory::FolderMemory() {
  ++remembered_folders().holders;
}

FolderMemory::~FolderMemory() {
  if (--remembered_folders().holders == 0) remembered_folders().entries.clear();
}

FileTree list_files(const fs::path& folder, std::size_t most) {
  FileTree tree;
  std::size_t seen = 0;
  for (std::deque<Branch> waiting(1); !waiting.empty() && tree.is_whole; waiting.pop_front()) {
    const Branch& branch = waiting.front();
    const std::size_t files_before = tree.paths.size();
    const std::size_t folders_before = waiting.size();
    bool holds_run = false;
    const FolderEntries entries = entries_if_readable(folder / branch.prefix);
    for (const FolderEntry& entry : *entries) {
      tree.is_whole = ++seen <= most;
      if (!tree.is_whole) break;
      const std::string& name = entry.name;
      if (name.starts_with("~$")) continue;
      holds_run |= name == "run.json" && !branch.prefix.empty();
      if (!entry.is_folder) {
        tree.paths.push_back(branch.prefix + name);
        continue;
      }
      Branch inner{branch.prefix + name + '/', branch.links};
      if (!entry.is_link || follow_link(folder / branch.prefix / name, inner))
        waiting.push_back(std::move(inner));
    }
    if (!holds_run) continue;
    tree.paths.resize(files_before);
    waiting.resize(folders_before);
  }
  std::ranges::sort(tree.paths);
  return tree;
}

std::vector<std::string> all_files(const fs::path& folder) {
  FileTree tree = list_files(folder);
  if (!tree.is_whole) {
    throw InputError("{} holds more than {}, which is the limit. Name a smaller folder.",
                     folder.string(), count_of(kMostFiles, "file"));
  }
  return std::move(tree.paths);
}

}  // namespace causalgan
