#include "data/dataset.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "data/demo.h"
#include "data/image_files.h"

namespace causalgan {
namespace {

constexpr std::string_view kCelebaTable = "list_attr_celeba.txt";

fs::path find_table(const fs::path& folder) {
  for (const fs::path& known : {folder / kCelebaTable, folder / "Anno" / kCelebaTable,
                                folder / "metadata.csv", folder / "labels.csv"}) {
    if (fs::exists(known)) return known;
  }
  std::vector<std::string> tables;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    const std::string extension = to_lower(entry.path().extension().string());
    if (!name.starts_with('.') && (extension == ".csv" || extension == ".tsv")) {
      tables.push_back(name);
    }
  }
  if (tables.size() == 1) return folder / tables.front();
  if (tables.empty()) {
    throw InputError("{} has no label table: expected a CSV file, or CelebA's {}", folder.string(),
                     kCelebaTable);
  }
  std::ranges::sort(tables);
  throw InputError("{} has several tables ({}). Name one: --data {}", folder.string(),
                   list_some(tables), (folder / tables.front()).string());
}

}  // namespace

Dataset open_dataset(const std::string& name_or_path) {
  if (name_or_path == kDemoName) return {Dataset::Layout::demo, {}, demo_table()};
  const fs::path path = name_or_path;
  if (!fs::exists(path)) {
    throw InputError(R"(the data "{}" does not exist. Expected a folder, a table, or "{}".)",
                     name_or_path, kDemoName);
  }
  const bool is_folder = fs::is_directory(path);
  const fs::path table = is_folder ? find_table(path) : path;
  return {table.filename() == kCelebaTable ? Dataset::Layout::celeba : Dataset::Layout::table,
          is_folder ? path : fs::absolute(path).parent_path(),
          Table(read_text_file(table), table.string())};
}

std::unique_ptr<ImageSource> open_images(const Dataset& dataset) {
  if (dataset.layout == Dataset::Layout::demo) return demo_images();
  return std::make_unique<ImageFiles>(dataset.table, dataset.root);
}

}  // namespace causalgan
