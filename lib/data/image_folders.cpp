#include "causalgan/data/image_folders.h"

#include <algorithm>
#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/file_tree.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/table_builder.h"

namespace causalgan {
namespace {

/// Lists the pictures by folder and then by name, so that a folder's place in the order does not
/// depend on the slash after its name.
std::vector<fs::path> pictures_under(const fs::path& folder) {
  std::vector<fs::path> pictures;
  for (const std::string& path : all_files(folder)) {
    if (is_image_name(path)) pictures.emplace_back(path);
  }
  std::ranges::sort(pictures);
  return pictures;
}

}  // namespace

std::optional<Dataset> open_class_folders(const fs::path& folder, Reading reading,
                                          const DataOptions& options) {
  TableBuilder table;
  std::set<std::string> classes;
  std::string nested;
  for (const fs::path& picture : pictures_under(folder)) {
    const fs::path parent = picture.parent_path();
    const std::vector<std::string> folders(parent.begin(), parent.end());
    const bool was_seen_at_first =
        folders.size() == 1 && has_ending(picture.native(), {".jpg", ".jpeg", ".png"});
    if (folders.empty() || !(options.is_current() || was_seen_at_first)) continue;
    table.add_row(table.rows() + 2);
    table.set("file_name", picture.native());
    for (std::size_t depth = 0; depth < folders.size(); ++depth)
      table.set(depth == 0 ? "label" : fmt::format("label{}", depth + 1), folders[depth]);
    classes.insert(folders.front());
    if (folders.size() > 1 && nested.empty()) nested = picture.string();
  }
  if (classes.size() < 2) return std::nullopt;
  if (!nested.empty()) {
    log_warning(
        R"({} has folders within folders, as in {}. The outermost gives the column "label", and the )"
        R"(next gives "label2".)",
        folder.string(), nested);
  }
  return Dataset{Dataset::Layout::class_folders, folder,
                 std::move(table).finish(folder.string(), reading)};
}

Dataset open_bare_pictures(const fs::path& folder, Reading reading) {
  TableBuilder table;
  for (const fs::path& picture : pictures_under(folder)) {
    table.add_row(table.rows() + 1);
    table.set("file_name", picture.native());
  }
  if (table.rows() == 0) throw InputError("{} holds no pictures", folder.string());
  return {Dataset::Layout::table, folder, std::move(table).finish(folder.string(), reading)};
}

}  // namespace causalgan
