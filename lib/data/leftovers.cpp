#include "causalgan/data/leftovers.h"

#include <set>
#include <unordered_set>

#include "causalgan/core/file_tree.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/image_files.h"
#include "causalgan/data/sources/label_files.h"

namespace causalgan {
namespace {

bool may_hold_labels(const std::string& path) {
  const std::string name = to_lower(fs::path(path).filename().string());
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  if (has_ending(name, {".txt", ".json", ".xml", ".mat"}))
    return has("label") || has("attr") || has("anno") || has("meta") || name == "dataset.json";
  return is_table_name(name) || has_ending(name, {".npz", ".ods", ".xlsb"}) || has("idx1-ubyte");
}

std::string plain_path(const fs::path& path) {
  return fs::absolute(path).lexically_normal().string();
}

/// An IDX file takes its labels from the files beside it whose names start as its own does.
bool goes_with_idx(const Dataset& dataset, const std::string& path) {
  const std::string images = plain_path(dataset.root);
  return dataset.layout == Dataset::Layout::idx &&
         path.starts_with(images.substr(0, images.rfind("images"))) &&
         has_ending(path, {".csv", "ubyte", "ubyte.gz"});
}

}  // namespace

Leftovers find_leftovers(const std::string& data, const Dataset& dataset, const ImageSource* images,
                         const std::string& graph) {
  const bool names_folder = dataset.layout != Dataset::Layout::demo && is_folder(data);
  const auto* files = dynamic_cast<const ImageFiles*>(images);
  Leftovers leftovers{names_folder ? fs::path(data) : dataset.image_folder()};
  std::set<std::string> folders;
  if (names_folder) folders.insert(plain_path(fs::path(data) / ""));
  if (files != nullptr) folders.insert(plain_path(dataset.image_folder() / ""));
  std::unordered_set<std::string> taken;
  for (const fs::path& file : dataset.label_files) taken.insert(plain_path(file));
  for (const fs::path& file : dataset.test_lists) taken.insert(plain_path(file));
  for (const fs::path& file : {dataset.partition, fs::path(graph)}) {
    if (!file.empty()) taken.insert(plain_path(file));
  }
  const fs::path here = fs::current_path();
  for (std::size_t i = 0; files != nullptr && i < files->paths().size(); ++i)
    taken.insert((here / files->paths()[i]).lexically_normal().string());

  // A table may lie in a folder as large as a home folder, which is not searched to its end.
  const std::size_t most = names_folder ? kMostFiles : 100'000 + 10 * taken.size();
  for (std::string searched; const std::string& folder : folders) {
    if (!searched.empty() && folder.starts_with(searched)) continue;
    searched = folder;
    const FileTree tree = list_files(folder, most);
    leftovers.is_whole &= tree.is_whole;
    for (const std::string& name : tree.paths) {
      if (taken.contains(folder + name)) continue;
      if (names_folder && may_hold_labels(name) && !goes_with_idx(dataset, folder + name))
        leftovers.label_files.push_back(name);
      if (images != nullptr && is_image_name(name)) leftovers.images.push_back(name);
      if (images != nullptr && is_foreign_image_name(name))
        leftovers.foreign_images.push_back(name);
    }
  }
  return leftovers;
}

void warn_of_leftovers(const Leftovers& leftovers) {
  const auto warn = [&](const std::vector<std::string>& names, const char* noun,
                        const char* reason) {
    if (names.empty()) return;
    log_warning("{}{} in {} {} not taken{}: {}", leftovers.is_whole ? "" : "at least ",
                count_of(std::ssize(names), noun), leftovers.folder.string(),
                names.size() == 1 ? "was" : "were", reason, list_some(names, 3));
  };
  warn(leftovers.label_files, "label file", " (--data or --join can name one)");
  warn(leftovers.images, "picture", ", for lack of a row of labels");
  warn(leftovers.foreign_images, "picture", ", for having a format that cannot be read");
}

std::vector<std::string> describe_origins(const Dataset& dataset, const ImageSource* images) {
  if (dataset.layout == Dataset::Layout::demo) return {};
  const DataOptions& options = dataset.options;
  std::string labels =
      dataset.layout == Dataset::Layout::class_folders ? "the names of the folders in " : "";
  if (dataset.has_files() && dataset.label_files.size() == options.joins.size() && labels.empty())
    labels = "the names of the pictures in ";
  labels += dataset.table.source();
  if (!options.joins.empty()) labels += ", joined with " + list_some(options.joins);
  std::vector<std::string> lines = {"labels from " + labels};
  if (!dataset.chosen.empty()) lines.push_back("only rows where " + list_some(options.conditions));
  if (images == nullptr) return lines;
  const auto* files = dynamic_cast<const ImageFiles*>(images);
  if (files == nullptr) {
    lines.push_back("pictures from " + dataset.root.string());
    return lines;
  }
  std::string_view common;  // the start that the paths of all existing files share
  for (bool is_first = true; const std::string& path : files->paths()) {
    if (!is_first && path.starts_with(common)) continue;
    if (!is_file(path)) continue;
    common = std::exchange(is_first, false)
                 ? std::string_view(path)
                 : common.substr(0, std::ranges::mismatch(common, path).in1 - common.begin());
  }
  const std::string_view folder = common.substr(0, common.rfind('/') + 1);
  lines.push_back(fmt::format("pictures from {}{}", folder.empty() ? "./" : folder,
                              dataset.label_files.empty()
                                  ? ""
                                  : fmt::format(R"(, named by column "{}")", files->names().name)));
  return lines;
}

}  // namespace causalgan
