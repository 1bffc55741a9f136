#include "causalgan/data/held_back.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/file_tree.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/image_files.h"
#include "causalgan/data/sources/label_files.h"
#include "causalgan/data/split_names.h"

namespace causalgan {
namespace {

using NameSet = std::unordered_set<std::string>;

bool is_plain_list(const fs::path& file) {
  return has_ending(file.native(), {".txt", ".lst"});
}

/// Each line of a plain list is a name, or starts with one. CelebA's has 0 after those that train.
std::vector<std::string> names_in_list(const fs::path& file, bool is_partition) {
  std::vector<std::string> names;
  for (const std::string& line : split(read_text_file(file), '\n')) {
    if (is_partition && line.ends_with('0')) continue;
    names.push_back(line);
    names.push_back(line.substr(0, line.find_first_of(" \t,")));
  }
  return names;
}

/// Returns the cells that look like an image's name, and those of the columns that could be ids.
/// The header counts too, as a list may have none.
std::vector<std::string> names_in_file(const fs::path& file, Reading reading) {
  if (is_plain_list(file)) return names_in_list(file, /*is_partition=*/false);
  const QuietLog quiet;
  std::vector<Column> columns;
  try {
    columns = read_label_file(file, {}, Reading::together).read_all_but({});
  } catch (const InputError&) {
    return split(read_file(file), '\n');
  }
  std::vector<std::string> names;
  for (const Column& column : columns) {
    const bool could_be_ids =
        reading == Reading::together && 2 * column.spellings.size() > column.cells.size();
    if (is_image_name(column.name)) names.push_back(column.name);
    std::ranges::copy_if(column.spellings, std::back_inserter(names), [&](const std::string& cell) {
      return could_be_ids || is_image_name(cell);
    });
  }
  return names;
}

/// An image's name in the form in which it is compared: folded, and without its extension.
std::string plain_image_name(const std::string& name) {
  std::string plain = fold_name(name);
  std::ranges::replace(plain, '\\', '/');
  if (plain.starts_with("./")) plain.erase(0, 2);
  if (is_image_name(plain)) plain.resize(plain.rfind('.'));
  return plain;
}

std::string last_part_of(const std::string& name) {
  const std::string plain = plain_image_name(name);
  return plain.substr(plain.rfind('/') + 1);
}

bool is_own_file(const Dataset& dataset, const fs::path& file) {
  return std::ranges::any_of(dataset.label_files, [&](const fs::path& own) {
    return fs::absolute(own).lexically_normal() == fs::absolute(file).lexically_normal();
  });
}

/// Only names with an image's extension count, as any column of numbers could match bare ids.
std::vector<bool> rows_named_in(const Column& own, std::span<const fs::path> files) {
  NameSet listed;
  for (const fs::path& file : files) {
    for (const std::string& name : names_in_file(file, Reading::each_row_alone)) {
      if (is_image_name(name) || is_plain_list(file)) listed.insert(plain_image_name(name));
    }
  }
  std::vector<bool> is_named(own.cells.size());
  for (std::int64_t row = 0; row < std::ssize(is_named); ++row)
    is_named[row] = listed.contains(plain_image_name(own.cell(row)));
  return is_named;
}

}  // namespace

std::vector<fs::path> find_test_lists(const Dataset& dataset) {
  if (dataset.layout != Dataset::Layout::table || dataset.label_files.empty()) return {};
  const fs::path& table = dataset.label_files.front();
  if (is_for_training(table) || is_for_testing(table)) return {};
  std::vector<fs::path> lists = files_in(table.parent_path() / ".");
  // A name such as train_val_list.txt is that of the rows that train.
  std::erase_if(lists, [&](const fs::path& file) {
    return !(is_table_name(file.native()) || is_plain_list(file)) || !is_for_testing(file) ||
           is_for_training(file) || is_own_file(dataset, file);
  });
  if (lists.empty() || !names_images(dataset.table)) return {};
  for (fs::path& file : lists) file = file.lexically_normal();
  // In a private run, no row may decide whether a list counts.
  if (dataset.table.reading() == Reading::each_row_alone) return lists;
  const Column names = read_file_names(dataset.table);
  std::erase_if(lists, [&](const fs::path& file) {
    const auto count = std::ranges::count(rows_named_in(names, {&file, 1}), true);
    return count == 0 || count == std::ssize(names.cells);
  });
  return lists;
}

std::vector<bool> rows_in_test_lists(const Dataset& dataset) {
  return rows_named_in(read_file_names(dataset.table), dataset.test_lists);
}

std::vector<std::string> leave_out_claimed(const Dataset& dataset,
                                           std::vector<std::string>& paths) {
  if (paths.empty()) return {};
  std::set<fs::path> folders = {dataset.root, dataset.image_folder()};
  for (const fs::path& file : dataset.label_files) folders.insert(file.parent_path());
  for (const fs::path& folder : subfolders_of(dataset.root)) folders.insert(folder);
  std::set<fs::path> files;
  for (const fs::path& folder : folders) {
    for (const fs::path& file : files_in(folder / ".")) {
      // A table for training holds nothing back, and nor does a list of the unlabelled images.
      const bool offers_images =
          is_for_training(file) || to_lower(file.stem().native()).starts_with("unlabel");
      const bool is_list = is_plain_list(file) || has_ending(file.native(), {".json"});
      if ((is_table_name(file.native()) || (is_list && is_for_testing(file))) && !offers_images &&
          !is_own_file(dataset, file))
        files.insert(fs::absolute(file).lexically_normal());
    }
  }
  const fs::path partition =
      dataset.partition.empty() ? "" : fs::absolute(dataset.partition).lexically_normal();
  if (!partition.empty()) files.insert(partition);

  std::vector<std::string> claimants;
  for (const fs::path& file : files) {
    NameSet claimed;
    for (const std::string& name : file == partition ? names_in_list(file, /*is_partition=*/true)
                                                     : names_in_file(file, Reading::together))
      claimed.insert(last_part_of(name));
    const auto is_claimed = [&](const std::string& path) {
      return claimed.contains(last_part_of(path));
    };
    if (std::erase_if(paths, is_claimed) > 0) claimants.push_back(file.filename().string());
  }
  return claimants;
}

}  // namespace causalgan
