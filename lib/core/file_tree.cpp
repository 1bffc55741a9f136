#include "causalgan/core/file_tree.h"

#include <algorithm>
#include <deque>
#include <set>

#include "causalgan/causalgan.h"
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

}  // namespace

FileTree list_files(const fs::path& folder, std::size_t most) {
  FileTree tree;
  std::size_t seen = 0;
  for (std::deque<Branch> waiting(1); !waiting.empty() && tree.is_whole; waiting.pop_front()) {
    const Branch& branch = waiting.front();
    const std::size_t files_before = tree.paths.size();
    const std::size_t folders_before = waiting.size();
    bool holds_run = false;
    std::error_code unreadable;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(folder / branch.prefix, unreadable)) {
      tree.is_whole = ++seen <= most;
      if (!tree.is_whole) break;
      const std::string name = entry.path().filename().string();
      if (name.starts_with('.') || name.starts_with("~$") || name == "__MACOSX") continue;
      holds_run |= name == "run.json" && !branch.prefix.empty();
      if (!entry.is_directory(unreadable)) {
        tree.paths.push_back(branch.prefix + name);
        continue;
      }
      Branch inner{branch.prefix + name + '/', branch.links};
      if (!entry.is_symlink(unreadable) || follow_link(entry.path(), inner))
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
