#include "causalgan/data/dataset.h"

#include <algorithm>
#include <utility>

#include "causalgan/causalgan.h"
#include "causalgan/core/file_tree.h"
#include "causalgan/core/text.h"
#include "causalgan/data/demo/demo.h"
#include "causalgan/data/discovery.h"
#include "causalgan/data/held_back.h"
#include "causalgan/data/image_folders.h"
#include "causalgan/data/images/idx.h"
#include "causalgan/data/images/image_files.h"
#include "causalgan/data/images/image_finder.h"
#include "causalgan/data/parquet/parquet_images.h"
#include "causalgan/data/sources/label_files.h"
#include "causalgan/data/sources/name_pattern.h"
#include "causalgan/data/sources/npz.h"
#include "causalgan/data/tables/join.h"
#include "causalgan/data/tables/reshape.h"
#include "causalgan/data/tables/stray_rows.h"

namespace causalgan {
namespace {

/// A flag's path may start from the current folder or from the dataset's.
std::string path_for_flag(std::string_view flag, const std::string& given, const fs::path& data) {
  const fs::path inside = (is_folder(data) ? data : data.parent_path()) / given;
  if (std::error_code in_archive;
      path_exists(given) && path_exists(inside) && !fs::equivalent(given, inside, in_archive) &&
      fs::absolute(given).lexically_normal() != fs::absolute(inside).lexically_normal()) {
    throw InputError("{} {} could be {} or {}. Give the whole path.", flag, given,
                     fs::absolute(given).string(), fs::absolute(inside).string());
  }
  if (path_exists(given)) return given;
  if (path_exists(inside)) return inside.string();
  throw InputError(R"({}: "{}" does not exist)", flag, given);
}

Dataset open_source(const std::string& name, const LabelSearch& search) {
  if (name == kDemoName) return {Dataset::Layout::demo, {}, demo_table()};
  const fs::path path = name;
  if (!is_folder(path)) return open_label_source(path, fs::absolute(path).parent_path(), search);
  const DataOptions& options = search.options;
  const bool has_own_table = options.are_borrowed && path_exists(path / "metadata.csv");
  if (!options.name_pattern.empty() && !has_own_table)
    return open_bare_images(options.images.empty() ? path : fs::path(options.images),
                            search.reading, options);
  if (auto dataset = open_dataset_folder(path, search)) return *std::move(dataset);
  throw InputError(
      "{} has no label table: expected a CSV, JSONL, Parquet or Excel file, CelebA's "
      "list_attr_celeba.txt, "
      "IDX "
      "or npz files, or a folder of pictures for each class. For labels in the pictures' names, "
      "pass "
      "--labels-from-names.",
      name);
}

void take_labels_from_names(Dataset& dataset) {
  const NamePattern pattern(dataset.options.name_pattern);
  const bool is_needless =
      dataset.table.has_column(pattern.fields().front()) || !names_images(dataset.table);
  if (dataset.options.are_borrowed && is_needless) return;
  const Column names = read_file_names(dataset.table);
  if (add_name_columns(dataset.table, names, pattern) || dataset.options.are_borrowed) return;
  throw InputError(R"(--labels-from-names: "{}" matches none of the names, such as {})",
                   dataset.options.name_pattern, list_some(names.spellings, 2));
}

void apply_options(Dataset& dataset, std::span<const std::string> nodes) {
  const DataOptions& options = dataset.options;
  Table& table = dataset.table;
  const bool is_borrowed = options.are_borrowed;
  if (options.reads_as_meant() && dataset.has_files()) drop_stray_rows(table, nodes);
  std::vector<std::string> joined;
  for (const std::string& join : options.joins) {
    const bool are_together = table.reading() == Reading::together;
    Table other = read_label_file(join, nodes.first(are_together ? nodes.size() : 0),
                                  table.reading(), "", options.reads_as_meant());
    if (options.reads_as_meant()) drop_stray_rows(other, nodes);
    std::ranges::move(join_table(table, other, options, nodes), std::back_inserter(joined));
    dataset.label_files.emplace_back(join);
  }
  if (!options.file_column.empty() && (!is_borrowed || table.has_column(options.file_column)))
    table.set_file_column(read_for_flag(table, options.file_column, "--file-column").name);
  if (!options.name_pattern.empty()) take_labels_from_names(dataset);
  for (const std::string& rule : options.maps) map_values(table, rule, nodes, is_borrowed, joined);
  if (!options.list_column.empty()) {
    std::vector<std::string> wanted(nodes.begin(), nodes.end());
    std::ranges::transform(options.conditions, std::back_inserter(wanted), column_of_condition);
    add_list_columns(table, options.list_column, wanted, is_borrowed, options.reads_as_meant());
  }
  dataset.chosen = rows_where(table, options.conditions, is_borrowed);
}

}  // namespace

std::string Dataset::split() const {
  if (options.split.empty()) return own_split;
  const bool fits = table.has_column(options.split.substr(0, options.split.find('=')));
  return fits || !options.are_borrowed ? options.split : "";
}

Dataset open_dataset(const std::string& name_or_path, std::span<const std::string> expected,
                     Reading reading, const DataOptions& options) {
  if (name_or_path != kDemoName && !path_exists(name_or_path)) {
    throw InputError(R"(the data "{}" does not exist. Expected a folder, a table, or "{}".)",
                     name_or_path, kDemoName);
  }
  const FolderMemory memory;
  DataOptions found = options;
  if (!found.images.empty()) found.images = path_for_flag("--images", found.images, name_or_path);
  if (!found.images.empty() && !is_folder(found.images))
    throw InputError("--images: {} is not a folder", found.images);
  for (std::string& join : found.joins) join = path_for_flag("--join", join, name_or_path);
  // The columns that flags name help to find the table too. A private run has no need of that.
  std::vector<std::string> helpful(expected.begin(), expected.end());
  if (!options.list_column.empty() && reading == Reading::together)
    helpful.push_back(options.list_column);

  Dataset dataset = open_source(name_or_path, {helpful, reading, found});
  // In Parquet, --file-column may name a column of images, which the table does not have.
  const std::string image_column =
      dataset.layout == Dataset::Layout::parquet ? std::exchange(found.file_column, "") : "";
  if (!dataset.has_files() && !options.are_borrowed &&
      !(found.images + found.file_column + found.name_pattern).empty()) {
    throw InputError(
        "{} holds its pictures itself, so --images, --file-column and --labels-from-names do not "
        "apply",
        name_or_path);
  }
  if (!found.sheet.empty() && dataset.table.source().find(" (sheet ") == std::string::npos &&
      dataset.label_files.size() < 2)
    throw InputError("--sheet: {} is not a workbook", dataset.table.source());
  dataset.options = found;
  apply_options(dataset, expected);
  if (!image_column.empty()) dataset.options.file_column = image_column;
  if (options.reads_as_meant() && is_folder(name_or_path))
    dataset.test_lists = find_test_lists(dataset);
  if (const fs::path array = dataset.root / "images.npy";
      dataset.layout == Dataset::Layout::table && options.is_current() && found.images.empty() &&
      path_exists(array) &&
      (!names_images(dataset.table) || entries_of(dataset.root)->size() == 2)) {
    dataset.layout = Dataset::Layout::array;
    dataset.root = array;
  }
  return dataset;
}

void settle_file_column(Dataset& dataset, std::span<const std::string> nodes) {
  if (!dataset.has_files() || names_images(dataset.table)) return;
  dataset.options.file_column = find_file_column(dataset.table, dataset.image_folder(), nodes);
  dataset.table.set_file_column(dataset.options.file_column);
}

Window window_for(const DataOptions& options, Window window) {
  window.reads_as_meant = options.reads_as_meant();
  window.array_channels = options.array_channels;
  return window;
}

std::unique_ptr<ImageSource> open_images(const Dataset& dataset, const Window& window) {
  const Window whole = window_for(dataset.options, window);
  if (dataset.layout == Dataset::Layout::parquet) {
    const auto& files = dataset.label_files;  // The tables that are joined come last.
    return std::make_unique<ParquetImages>(
        std::vector(files.begin(), files.end() - std::ssize(dataset.options.joins)),
        dataset.options.file_column, whole);
  }
  if (dataset.layout == Dataset::Layout::demo) return demo_images();
  if (dataset.layout == Dataset::Layout::idx)
    return std::make_unique<IdxImages>(dataset.root, whole);
  if (Dataset::is_array(dataset.layout)) return std::make_unique<NpzImages>(dataset.root, whole);
  return std::make_unique<ImageFiles>(dataset.table, dataset.image_folder(), whole);
}

void require_image_count(const Dataset& dataset, const ImageSource& images, std::int64_t rows) {
  if (images.rows() == rows) return;
  throw InputError("{} has {}, but {} has {}", dataset.table.source(), count_of(rows, "row"),
                   dataset.root.string(), count_of(images.rows(), "picture"));
}

}  // namespace causalgan
