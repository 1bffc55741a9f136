#include "causalgan/data/image_folders.h"

#include <algorithm>
#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/file_tree.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/screening.h"
#include "causalgan/data/tables/table_builder.h"

namespace causalgan {
namespace {

/// Lists the images by folder and then by name, so that a folder's place in the order does not
/// depend on the slash after its name.
std::vector<fs::path> images_under(const fs::path& folder, bool has_classes, Reading reading,
                                   const DataOptions& options) {
  std::vector<std::string> paths = all_files(folder);
  std::erase_if(paths, std::not_fn(is_image_name));
  if (options.reads_as_meant() && !options.keeps_all_images)
    leave_out_masks(folder, paths, has_classes, reading);
  std::vector<fs::path> images(paths.begin(), paths.end());
  std::ranges::sort(images);
  return images;
}

}  // namespace

std::optional<Dataset> open_class_folders(const fs::path& folder, Reading reading,
                                          const DataOptions& options) {
  TableBuilder table;
  std::set<std::string> classes;
  std::string nested;
  for (const fs::path& image : images_under(folder, /*has_classes=*/true, reading, options)) {
    const fs::path parent = image.parent_path();
    const std::vector<std::string> folders(parent.begin(), parent.end());
    const bool was_seen_at_first =
        folders.size() == 1 && has_ending(image.native(), {".jpg", ".jpeg", ".png"});
    if (folders.empty() || !(options.is_current() || was_seen_at_first)) continue;
    table.add_row(table.rows() + 2);
    table.set("file_name", image.native());
    for (std::size_t depth = 0; depth < folders.size(); ++depth)
      table.set(depth == 0 ? "label" : fmt::format("label{}", depth + 1), folders[depth]);
    classes.insert(folders.front());
    if (folders.size() > 1 && nested.empty()) nested = image.string();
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

Dataset open_bare_images(const fs::path& folder, Reading reading, const DataOptions& options) {
  TableBuilder table;
  for (const fs::path& image : images_under(folder, /*has_classes=*/false, reading, options)) {
    table.add_row(table.rows() + 1);
    table.set("file_name", image.native());
  }
  if (table.rows() == 0) throw InputError("{} holds no pictures", folder.string());
  return {Dataset::Layout::table, folder, std::move(table).finish(folder.string(), reading)};
}

}  // namespace causalgan
