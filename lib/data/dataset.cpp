#include "data/dataset.h"

#include <algorithm>
#include <optional>

#include "core/error.h"
#include "core/text.h"
#include "data/demo/demo.h"
#include "data/images/idx.h"
#include "data/images/image_files.h"

namespace causalgan {
namespace {

using Names = std::span<const std::string>;

fs::path first_existing(const fs::path& folder, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (fs::exists(folder / name)) return folder / name;
  }
  return {};
}

Dataset open_table(const fs::path& table, const fs::path& root, Names expected, Reading reading) {
  const bool celeba = table.stem() == "list_attr_celeba";
  return {celeba ? Dataset::Layout::celeba : Dataset::Layout::table, root,
          Table::from_file(table, expected, reading)};
}

Dataset open_idx(const fs::path& images, Names expected, Reading reading) {
  return {Dataset::Layout::idx, images, read_idx_table(images, expected, reading)};
}

/// Returns the IDX file of pictures among `entries`, or an empty path. If there are several, it
/// prefers one with "train" in its name.
fs::path find_idx_images(const std::vector<fs::path>& entries) {
  fs::path chosen;
  const auto trains = [](const fs::path& path) {
    return path.filename().string().find("train") != std::string::npos;
  };
  for (const fs::path& path : entries) {
    if (is_idx_images(path) && (chosen.empty() || (trains(path) && !trains(chosen)))) chosen = path;
  }
  return chosen;
}

fs::path find_only_table(const fs::path& folder, const std::vector<fs::path>& entries) {
  std::vector<std::string> tables;
  for (const fs::path& path : entries) {
    const std::string extension = to_lower(path.extension().string());
    if (extension == ".csv" || extension == ".tsv") tables.push_back(path.filename().string());
  }
  if (tables.size() <= 1) return tables.empty() ? fs::path() : folder / tables.front();
  throw InputError("{} has several tables ({}). Name one: --data {}", folder.string(),
                   list_some(tables), (folder / tables.front()).string());
}

/// Makes a dataset of the pictures that lie directly in each subfolder, with the subfolder's name
/// as their `label`. Returns nothing unless at least two subfolders hold pictures.
std::optional<Dataset> open_class_folders(const fs::path& folder,
                                          const std::vector<fs::path>& subfolders,
                                          Reading reading) {
  std::string rows;
  int classes = 0;
  for (const fs::path& subfolder : subfolders) {
    const std::size_t before = rows.size();
    for (const fs::path& file : visible_entries(subfolder)) {
      if (!is_image_name(file.string())) continue;
      rows += fmt::format("{},{}\n", csv_field((subfolder.filename() / file.filename()).string()),
                          csv_field(subfolder.filename().string()));
    }
    classes += rows.size() > before ? 1 : 0;
  }
  if (classes < 2) return std::nullopt;
  const std::vector<std::string> names = {"file_name", "label"};
  return Dataset{Dataset::Layout::class_folders, folder,
                 Table("file_name,label\n" + rows, folder.string(), names, reading)};
}

std::optional<Dataset> open_folder(const fs::path& folder, Names expected, Reading reading,
                                   int depth) {
  const fs::path known =
      first_existing(folder, {"list_attr_celeba.txt", "Anno/list_attr_celeba.txt",
                              "list_attr_celeba.csv", "metadata.csv", "labels.csv"});
  if (!known.empty()) {
    Dataset dataset = open_table(known, folder, expected, reading);
    if (dataset.layout == Dataset::Layout::celeba) {
      dataset.partition = first_existing(
          folder,
          {"list_eval_partition.txt", "Eval/list_eval_partition.txt", "list_eval_partition.csv"});
    }
    return dataset;
  }
  std::vector<fs::path> entries = visible_entries(folder);
  if (const fs::path idx = find_idx_images(entries); !idx.empty())
    return open_idx(idx, expected, reading);
  if (const fs::path table = find_only_table(folder, entries); !table.empty()) {
    return open_table(table, folder, expected, reading);
  }
  // Archives and other tools wrap a dataset in a folder, or split it into train/ and test/.
  const bool is_split = fs::is_directory(folder / "train");
  std::erase_if(entries, [](const fs::path& entry) { return !fs::is_directory(entry); });
  const fs::path inner = is_split ? folder / "train" : entries.size() == 1 ? entries.front() : "";
  if (depth < 3 && fs::is_directory(inner)) {
    if (auto dataset = open_folder(inner, expected, reading, depth + 1)) return dataset;
  }
  return is_split ? std::nullopt : open_class_folders(folder, entries, reading);
}

}  // namespace

Dataset open_dataset(const std::string& name_or_path, Names expected, Reading reading) {
  if (name_or_path == kDemoName) return {Dataset::Layout::demo, {}, demo_table()};
  const fs::path path = name_or_path;
  if (!fs::exists(path)) {
    throw InputError(R"(the data "{}" does not exist. Expected a folder, a table, or "{}".)",
                     name_or_path, kDemoName);
  }
  if (is_idx_images(path)) return open_idx(path, expected, reading);
  if (!fs::is_directory(path))
    return open_table(path, fs::absolute(path).parent_path(), expected, reading);
  if (auto dataset = open_folder(path, expected, reading, 0)) return *std::move(dataset);
  throw InputError(
      "{} has no label table: expected a CSV file, CelebA's list_attr_celeba.txt, IDX files, or a "
      "folder of pictures for each class",
      name_or_path);
}

std::unique_ptr<ImageSource> open_images(const Dataset& dataset, const Window& window) {
  if (dataset.layout == Dataset::Layout::demo) return demo_images();
  if (dataset.layout == Dataset::Layout::idx)
    return std::make_unique<IdxImages>(dataset.root, window);
  return std::make_unique<ImageFiles>(dataset.table, dataset.root, window);
}

void require_picture_count(const Dataset& dataset, const ImageSource& images, std::int64_t rows) {
  if (images.rows() == rows) return;
  throw InputError("{} has {}, but {} has {}", dataset.table.source(), count_of(rows, "row"),
                   dataset.root.string(), count_of(images.rows(), "picture"));
}

}  // namespace causalgan
