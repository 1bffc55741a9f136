#include "causalgan/data/discovery.h"

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/file_tree.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/image_folders.h"
#include "causalgan/data/images/idx.h"
#include "causalgan/data/images/image_files.h"
#include "causalgan/data/images/image_finder.h"
#include "causalgan/data/parquet/parquet_datasets.h"
#include "causalgan/data/parquet/parquet_table.h"
#include "causalgan/data/sources/label_files.h"
#include "causalgan/data/sources/npz.h"
#include "causalgan/data/split_names.h"
#include "causalgan/data/tables/table_builder.h"

namespace causalgan {
namespace {

using Paths = std::vector<fs::path>;

fs::path first_existing(const fs::path& folder, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (path_exists(folder / name)) return folder / name;
  }
  return {};
}

bool is_text_table(const fs::path& path) {
  return has_ending(path.native(), {".csv", ".tsv"});
}

/// Returns the IDX file of images among `entries`, or an empty path. If there are several, it
/// prefers one with "train" in its name.
fs::path find_idx_images(const Paths& entries) {
  fs::path chosen;
  const auto trains = [](const fs::path& path) {
    return path.filename().string().find("train") != std::string::npos;
  };
  for (const fs::path& path : entries) {
    if (is_idx_images(path) && (chosen.empty() || (trains(path) && !trains(chosen)))) chosen = path;
  }
  return chosen;
}

/// A file that may hold the labels.
struct Candidate {
  fs::path path;
  std::vector<std::string> matches = {};  // the expected columns that it has
  bool has_image_column = false;
  bool is_readable = true;

  Candidate(fs::path file, const LabelSearch& search) : path(std::move(file)) {
    try {
      const QuietLog quiet;
      const Dataset dataset = open_label_source(path, {}, search);
      std::ranges::copy_if(search.expected, std::back_inserter(matches),
                           [&](const std::string& name) { return dataset.table.has_column(name); });
      has_image_column =
          search.expected.empty() && (!dataset.has_files() || names_images(dataset.table));
    } catch (const InputError&) {
      is_readable = false;
    }
  }

  auto merit() const {
    return std::tuple(matches.size(), has_image_column, is_for_training(path), is_text_table(path));
  }
  /// Whether it is surely about something else. One that cannot be read may not be.
  bool is_unrelated() const { return is_readable && matches.empty() && !has_image_column; }
};

Paths label_files_among(const Paths& entries, const DataOptions& options) {
  Paths files;
  for (const fs::path& path : entries) {
    const std::string name = path.filename().string();
    // Excel keeps a file whose name starts with ~$ beside each open workbook.
    const bool is_labels =
        options.is_current()
            ? (is_table_name(name) || has_ending(name, {".npz"})) && !name.starts_with("~$")
            : is_text_table(path);
    // Parquet files are looked for apart from these, because several may be one table.
    const bool is_passed_over =
        is_parquet_name(name) || (!options.reads_as_meant() && has_ending(name, {".gz"}));
    if (is_labels && !is_passed_over && !is_joined(path, options)) files.push_back(path);
  }
  return files;
}

/// Chooses among several files by the columns that they have, and then by their names.
Candidate choose_label_file(const Paths& files, const LabelSearch& search) {
  std::vector<Candidate> candidates;
  for (const fs::path& file : files) candidates.emplace_back(file, search);
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::merit);
  const Candidate& best = candidates.front();
  const std::span others = std::span(candidates).subspan(1);
  for (const Candidate& other : others) {
    const auto is_new = [&](const std::string& name) {
      return std::ranges::count(best.matches, name) == 0;
    };
    if (!search.options.joins.empty() || std::ranges::none_of(other.matches, is_new)) continue;
    throw InputError(
        "the graph's columns are spread over several tables. Join them: --data {} --join {}",
        shell_word(best.path.string()), shell_word(other.path.string()));
  }
  // A table for training that cannot be read must not lose to one for testing that can.
  const auto is_rival = [&](const Candidate& other) {
    return other.merit() == best.merit() ||
           (!other.is_readable && !is_for_training(best.path) && is_for_training(other.path)) ||
           (is_for_testing(best.path) && !is_for_training(best.path));
  };
  if (std::ranges::none_of(others, is_rival)) return best;
  std::vector<std::string> names;
  for (const fs::path& file : files) names.push_back(file.filename().string());
  throw InputError("{} has several tables ({}). Name one: --data {}",
                   best.path.parent_path().string(), list_some(names),
                   shell_word(best.path.string()));
}

/// Appends the rows of a subfolder's table. Its images get their paths from the folder above.
void append_subfolder(Table table, const fs::path& subfolder, const LabelSearch& search,
                      TableBuilder& all) {
  if (table.has_column(search.options.file_column))
    table.set_file_column(search.options.file_column);
  if (!names_images(table))
    table.set_file_column(find_file_column(table, subfolder, search.expected));
  if (names_images(table)) {
    const Column names = read_file_names(table);
    std::vector<std::string> paths = locate_images(table, names.spellings, subfolder);
    for (std::size_t i = 0; i < paths.size(); ++i)
      paths[i] =
          (subfolder.filename() / (paths[i].empty() ? names.spellings[i] : paths[i])).string();
    Column located = respelled(names, paths);
    table.put(located);
    located.name = "file_name";
    table.put(std::move(located));
  }
  const std::vector<Column> columns = table.read_all_but({});
  const std::vector<std::int64_t> lines = table.lines();
  for (std::int64_t row = 0; row < std::ssize(lines); ++row) {
    all.add_row(lines[row]);
    for (const Column& column : columns) {
      if (!column.name.empty()) all.set(column.name, column.cell(row));
    }
    if (!table.has_column("folder")) all.set("folder", subfolder.filename().string());
  }
}

/// Opens the tables that lie in subfolders, as one. Unless it `is_last_resort`, it passes over
/// those that are about something else.
std::optional<Dataset> open_subfolder_tables(const fs::path& folder, const Paths& subfolders,
                                             const LabelSearch& search, bool is_last_resort) {
  Paths chosen;
  for (const fs::path& subfolder : subfolders) {
    if (path_exists(subfolder / "run.json")) continue;
    Paths files = label_files_among(files_in(subfolder), search.options);
    std::erase_if(files, [&](const fs::path& file) {
      return has_ending(file.native(), {".npz"}) ||
             (!is_last_resort && Candidate(file, search).is_unrelated());
    });
    if (!files.empty())
      chosen.push_back(files.size() == 1 ? files[0] : choose_label_file(files, search).path);
  }
  if (chosen.empty()) return std::nullopt;
  if (chosen.size() == 1) return open_label_source(chosen.front(), folder, search);
  TableBuilder all;
  for (const fs::path& file : chosen)
    append_subfolder(open_label_source(file, folder, search).table, file.parent_path(), search,
                     all);
  return Dataset{.layout = Dataset::Layout::table,
                 .root = folder,
                 .table = std::move(all).finish(
                     fmt::format("the tables in {}", (folder / "*").string()), search.reading),
                 .label_files = chosen};
}

std::optional<Dataset> open_known_names(const fs::path& folder, const LabelSearch& search) {
  fs::path known = first_existing(folder, {"list_attr_celeba.txt", "Anno/list_attr_celeba.txt",
                                           "list_attr_celeba.csv", "metadata.csv", "labels.csv"});
  if (known.empty() && search.options.is_current())
    known = first_existing(folder,
                           {"metadata.jsonl", "dataset.json", "CelebAMask-HQ-attribute-anno.txt"});
  if (known.empty()) return std::nullopt;
  Dataset dataset = open_label_source(known, folder, search);
  if (dataset.layout == Dataset::Layout::celeba) {
    dataset.partition = first_existing(
        folder,
        {"list_eval_partition.txt", "Eval/list_eval_partition.txt", "list_eval_partition.csv"});
  }
  return dataset;
}

/// The subfolder to go on in: the one for training, or the only one, or else an empty path.
fs::path inner_folder(const fs::path& folder, const Paths& subfolders, const DataOptions& options) {
  if (fs::is_directory(folder / "train")) return folder / "train";
  if (subfolders.size() == 1) return subfolders.front();
  const bool is_split = options.is_current() &&
                        std::ranges::count_if(subfolders, is_for_training) == 1 &&
                        std::ranges::any_of(subfolders, is_for_testing);
  return is_split ? *std::ranges::find_if(subfolders, is_for_training) : fs::path();
}

/// Whether the folder has Parquet files, and its other label `files` are about something else.
bool may_be_parquet(const fs::path& folder, const Paths& files, const LabelSearch& search) {
  return std::ranges::any_of(list_files(folder).paths, is_parquet_name) &&
         std::ranges::all_of(
             files, [&](const fs::path& file) { return Candidate(file, search).is_unrelated(); });
}

std::optional<Dataset> open_folder(const fs::path& folder, const LabelSearch& search, int depth) {
  if (auto dataset = open_known_names(folder, search)) return dataset;
  Paths entries = files_in(folder);
  if (const fs::path idx = find_idx_images(entries); !idx.empty())
    return open_label_source(idx, folder, search);

  // Folder names may be the labels only if the graph asks for nothing else.
  const bool may_be_classes = std::ranges::all_of(
      search.expected, [](const std::string& name) { return to_lower(name).starts_with("label"); });
  const Paths files = label_files_among(entries, search.options);
  fs::path table = files.size() == 1 ? files.front() : "";
  if (depth == 0 && search.options.reads_as_meant() && may_be_parquet(folder, files, search)) {
    if (auto dataset = open_parquet_folder(folder, search)) return dataset;
  }
  if (files.size() > 1) table = choose_label_file(files, search).path;
  if (!table.empty() &&
      (is_text_table(table) || !may_be_classes || !Candidate(table, search).is_unrelated()))
    return open_label_source(table, folder, search);

  // Archives and other tools wrap a dataset in a folder, or split it into train/ and test/.
  entries = subfolders_of(folder);
  const fs::path inner = inner_folder(folder, entries, search.options);
  std::optional<Dataset> dataset;
  if (depth < 3 && !inner.empty()) dataset = open_folder(inner, search, depth + 1);
  if (!dataset && search.options.is_current())
    dataset = open_subfolder_tables(folder, entries, search, false);
  // A class may be called "train" too, but then it has no class beside it that is called "test".
  const bool is_split = !inner.empty() && std::ranges::any_of(entries, is_for_testing);
  if (!dataset && !may_be_classes && search.options.is_current())
    dataset = open_subfolder_tables(folder, entries, search, /*is_last_resort=*/true);
  if (!dataset && !is_split) dataset = open_class_folders(folder, search.reading, search.options);
  if (!dataset && !table.empty()) dataset = open_label_source(table, folder, search);
  return dataset;
}

}  // namespace

bool is_joined(const fs::path& file, const DataOptions& options) {
  return std::ranges::any_of(options.joins, [&](const std::string& join) {
    std::error_code absent;
    return fs::equivalent(join, file, absent) ||
           fs::absolute(join).lexically_normal() == fs::absolute(file).lexically_normal();
  });
}

Dataset open_label_source(const fs::path& file, const fs::path& root, const LabelSearch& search) {
  using enum Dataset::Layout;
  if (is_parquet_name(file.native())) return open_parquet_file(file, root, search);
  if (is_idx_images(file))
    return {idx, file, read_idx_table(file, search.expected, search.reading)};
  if (has_ending(file.native(), {".npz"})) {
    Dataset dataset{npz, file, read_npz_table(file, search.reading), {}, {file}};
    if (dataset.table.has_column("split")) dataset.own_split = "split";
    return dataset;
  }
  // A private run takes the first line that has all expected names for the header. If other flags
  // supply some of them, only a row of data could have them all, so the very first line is taken.
  const DataOptions& options = search.options;
  const bool lacks_some =
      !options.joins.empty() || !options.list_column.empty() || !options.name_pattern.empty();
  const bool takes_first = search.reading == Reading::each_row_alone && lacks_some;
  return {file.stem() == "list_attr_celeba" ? celeba : table,
          root,
          read_label_file(file, search.expected.first(takes_first ? 0 : search.expected.size()),
                          search.reading, options.sheet, options.reads_as_meant()),
          {},
          {file}};
}

std::optional<Dataset> open_dataset_folder(const fs::path& folder, const LabelSearch& search) {
  return open_folder(folder, search, 0);
}

}  // namespace causalgan
