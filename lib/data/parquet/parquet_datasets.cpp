#include "causalgan/data/parquet/parquet_datasets.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/file_tree.h"
#include "causalgan/core/text.h"
#include "causalgan/data/parquet/parquet_table.h"
#include "causalgan/data/parquet/shard.h"
#include "causalgan/data/split_names.h"

namespace causalgan {
namespace {

/// What the path of a Parquet file says about it.
struct ShardName {
  ShardFile file;
  std::string table = {};  // the rest of the path, which the files of one table share
  bool trains = false;
  bool tests = false;

  ShardName(const fs::path& folder, const fs::path& path) : file{folder / path} {
    for (const fs::path& part : path) {
      std::string name = part.string();
      if (const std::size_t sign = name.find('=');
          sign != std::string::npos && part != path.filename()) {
        const std::string value = name.substr(sign + 1);
        file.cells[name.substr(0, sign)] =
            value == "__HIVE_DEFAULT_PARTITION__" ? "" : unescaped(value);
        if (!is_for_training(value) && !is_for_testing(value)) continue;
      }
      std::ranges::replace_if(
          name, [](unsigned char c) { return c < 128 && std::isalnum(c) == 0; }, ' ');
      for (const std::string& word : split(to_lower(name), ' ')) add_word(word);
    }
  }

  bool is_held_out() const { return tests && !trains; }

 private:
  /// Such folders have their values escaped as in a URL.
  static std::string unescaped(const std::string& value) {
    std::string plain;
    for (std::size_t i = 0; i < value.size(); ++i) {
      const std::string code = value.substr(i + 1, 2);
      const bool is_escape = value[i] == '%' && code.size() == 2 && is_made_of(code, kHexDigits);
      plain += is_escape ? static_cast<char>(std::stoi(code, nullptr, 16)) : value[i];
      if (is_escape) i += 2;
    }
    return plain;
  }

  static bool is_made_of(const std::string& word, std::string_view characters) {
    return word.find_first_not_of(characters) == std::string::npos;
  }

  void add_word(const std::string& word) {
    const bool is_serial =
        is_made_of(word, "0123456789") || (word.size() >= 4 && is_made_of(word, kHexDigits));
    trains |= is_for_training(word);
    tests |= is_for_testing(word);
    if (!is_serial && !is_for_training(word) && !is_for_testing(word) && word != "of")
      table += word + ' ';
  }

  static constexpr std::string_view kHexDigits = "0123456789abcdefABCDEF";
};

using ShardNames = std::vector<ShardName>;

bool has_leaf(const std::vector<std::string>& leaves, const std::string& name) {
  return std::ranges::any_of(
      leaves, [&](const std::string& leaf) { return fold_name(leaf) == fold_name(name); });
}

/// `place` is the file or the folder that holds the table.
Dataset open_shards(std::span<const ShardFile> files, const fs::path& place, const fs::path& root,
                    const LabelSearch& search) {
  Table table = read_parquet_table(files, place.string(), search.expected, search.reading);
  const DataOptions& options = search.options;
  const bool holds_images = !Shard(files.front().path).image_leaves(search.expected).empty() &&
                            options.images.empty() && !table.has_column(options.file_column);
  Dataset dataset{holds_images ? Dataset::Layout::parquet : Dataset::Layout::table,
                  holds_images ? place : root, std::move(table)};
  for (const ShardFile& file : files) dataset.label_files.push_back(file.path);
  return dataset;
}

/// Counts the expected columns that a table has. If none is expected, its images count.
std::int64_t merit_of_table(const ShardNames& table, const LabelSearch& search) {
  const Shard shard(table.front().file.path);
  const std::vector<std::string> leaves = shard.names();
  if (search.expected.empty())
    return has_leaf(leaves, "file_name") || !shard.image_leaves().empty() ? 1 : 0;
  return std::ranges::count_if(search.expected, [&](const std::string& name) {
    return has_leaf(leaves, name) || table.front().file.cells.contains(name);
  });
}

Dataset open_parquet_table(ShardNames table, const fs::path& folder, const LabelSearch& search) {
  const ShardName first = table.front();
  const std::vector<std::string> leaves = Shard(first.file.path).names();
  // A part for testing is of no use without the labels, or if its images are named from elsewhere.
  const fs::path home = first.file.path.parent_path();
  const bool names_files = has_leaf(leaves, "file_name") && first.file.path.stem() == "metadata";
  std::erase_if(table, [&](const ShardName& name) {
    return name.is_held_out() && !first.is_held_out() &&
           (names_files || Shard(name.file.path).names() != leaves);
  });
  const bool is_split = !first.is_held_out() && table.back().is_held_out();
  std::string split = "split";
  while (has_leaf(leaves, split) || first.file.cells.contains(split)) split += '_';
  std::vector<ShardFile> files;
  for (ShardName& name : table) {
    if (is_split) name.file.cells[split] = name.is_held_out() ? "test" : "train";
    files.push_back(std::move(name.file));
  }
  const bool is_alone = files.size() == 1;
  Dataset dataset = open_shards(files, is_alone ? first.file.path : folder,
                                is_alone && names_files ? home : folder, search);
  if (is_split) dataset.own_split = split;
  return dataset;
}

}  // namespace

Dataset open_parquet_file(const fs::path& file, const fs::path& root, const LabelSearch& search) {
  return open_shards(std::array{ShardFile{file}}, file, root, search);
}

std::optional<Dataset> open_parquet_folder(const fs::path& folder, const LabelSearch& search) {
  const FileTree tree = list_files(folder);
  std::map<std::string, ShardNames> tables;
  for (const std::string& path : tree.paths) {
    if (!is_parquet_name(path) || is_joined(folder / path, search.options)) continue;
    ShardName name(folder, path);
    tables[name.table].push_back(std::move(name));
  }
  // Beside images, a Parquet file may well be about something else.
  const bool has_images = std::ranges::any_of(tree.paths, is_image_name);
  std::int64_t best = has_images ? 1 : 0;
  std::vector<const ShardNames*> chosen;
  for (auto& [name, table] : tables) {
    std::ranges::stable_partition(table, std::not_fn(&ShardName::is_held_out));
    const std::int64_t merit = merit_of_table(table, search);
    if (merit > best) chosen.clear();
    if (merit >= best) chosen.push_back(&table);
    best = std::max(best, merit);
  }
  if (chosen.empty()) return std::nullopt;
  if (chosen.size() == 1) return open_parquet_table(*chosen.front(), folder, search);
  std::vector<std::string> names;
  names.reserve(chosen.size());
  for (const ShardNames* table : chosen) names.push_back(table->front().file.path.string());
  throw InputError("{} has several tables ({}). Name the file or the folder of one with --data.",
                   folder.string(), list_some(names));
}

}  // namespace causalgan
