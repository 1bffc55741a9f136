#include "causalgan/data/images/image_finder.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/file_tree.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/image.h"

namespace causalgan {
namespace {

constexpr std::array kUsualFolders = {"",
                                      "img_align_celeba/",
                                      "img_align_celeba/img_align_celeba/",
                                      "Img/img_align_celeba/",
                                      "../Img/img_align_celeba/",
                                      "images/",
                                      "images/img_align_celeba/"};

/// Tables from Windows separate folders with backslashes.
std::string with_slashes(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return name;
}

/// A path in the form in which it is compared.
struct PathKey {
  std::string stem;       // folded, without an image's extension, and without "." or ".."
  std::string extension;  // empty unless it is an image's

  explicit PathKey(const std::string& path) {
    for (const std::string& part : split(with_slashes(fold_name(path)), '/')) {
      if (!part.empty() && part != "." && part != "..") stem += (stem.empty() ? "" : "/") + part;
    }
    if (!is_image_name(stem)) return;
    extension = stem.substr(stem.rfind('.'));
    stem.resize(stem.rfind('.'));
  }
};

/// Looks names up among all files under a folder, each in constant time.
class ImageIndex {
 public:
  explicit ImageIndex(const fs::path& root)
      : paths_(all_files(root)), keys_(paths_.begin(), paths_.end()) {
    by_ending_.reserve(2 * keys_.size());
    for (std::uint32_t file = 0; file < keys_.size(); ++file) {
      std::string_view ending = keys_[file].stem;
      by_whole_path_[ending].push_back(file);
      do {
        by_ending_[ending].push_back(file);
      } while (drop_folder(ending));
    }
  }
  ImageIndex(const ImageIndex&) = delete;
  ImageIndex& operator=(const ImageIndex&) = delete;

  /// Returns the paths that `name` could stand for, but no more than a few.
  std::vector<std::string> matches(const std::string& name) const {
    const PathKey key(name);
    std::vector<std::string> found = among(by_ending_, key.stem, key.extension);
    for (std::string_view ending = key.stem; found.empty() && drop_folder(ending);)
      found = among(by_whole_path_, ending, key.extension);
    // Case counts after all if files differ in nothing else.
    const auto is_exact = [&](const std::string& path) { return path.ends_with(name); };
    if (found.size() == 2 && fold_name(found[0]) == fold_name(found[1]) &&
        std::ranges::count_if(found, is_exact) == 1)
      std::erase_if(found, std::not_fn(is_exact));
    return found;
  }

  static constexpr std::size_t kMostMatches = 8;

 private:
  using Files = std::unordered_map<std::string_view, std::vector<std::uint32_t>>;

  static bool drop_folder(std::string_view& path) {
    const std::size_t slash = path.find('/');
    path.remove_prefix(slash + 1);
    return slash != std::string_view::npos;
  }

  std::vector<std::string> among(const Files& files, std::string_view stem,
                                 const std::string& extension) const {
    std::vector<std::string> found;
    const auto entry = files.find(stem);
    if (entry == files.end()) return found;
    for (const std::uint32_t file : entry->second) {
      if (extension.empty() || extension == keys_[file].extension) found.push_back(paths_[file]);
      if (found.size() == kMostMatches) break;
    }
    return found;
  }

  std::vector<std::string> paths_;
  std::vector<PathKey> keys_;
  Files by_ending_;  // The keys of both are views of keys_.
  Files by_whole_path_;
};

[[noreturn]] void refuse_ambiguity(const Table& table, const std::string& name, const fs::path& one,
                                   const fs::path& other) {
  throw InputError(
      R"({} names a picture, "{}", that could be {} or {}. Name the right folder with --images, or put )"
      "more of the path into the table.",
      table.source(), name, one.string(), other.string());
}

/// The first names decide on one of the usual folders for all.
std::vector<std::string> in_one_usual_folder(const std::vector<std::string>& names,
                                             const fs::path& root) {
  std::vector<std::string> places(names.size());
  // The first few files may be the missing ones, which packing then reports by name.
  for (const std::string& first :
       std::span(names).first(std::min<std::size_t>(names.size(), 100))) {
    for (const char* folder : kUsualFolders) {
      if (!is_file(root / (folder + with_slashes(first)))) continue;
      std::ranges::transform(names, places.begin(), [&](const std::string& name) {
        const std::string place = (fs::path(folder) / with_slashes(name)).string();
        return is_file(root / place) ? place : "";
      });
      return places;
    }
  }
  return places;
}

/// Each name is looked for in all of them, so that no row decides where the others are.
std::vector<std::string> in_any_usual_folder(const Table& table,
                                             const std::vector<std::string>& names,
                                             const fs::path& root) {
  std::vector<std::string> places(names.size());
  for (const char* folder : kUsualFolders) {
    if (!is_folder(root / folder)) continue;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string place = (fs::path(folder) / with_slashes(names[i])).string();
      if (!is_file(root / place)) continue;
      if (places[i].empty()) places[i] = place;
      if (std::error_code in_archive;
          places[i] != place && !fs::equivalent(root / places[i], root / place, in_archive))
        refuse_ambiguity(table, names[i], root / places[i], root / place);
    }
  }
  return places;
}

/// Archives sometimes hold the same images twice, and then either copy will do.
void require_copies(const Table& table, const std::string& name,
                    const std::vector<std::string>& found, const fs::path& root) {
  for (const std::string& other : std::span(found).subspan(1)) {
    if (found.size() == ImageIndex::kMostMatches ||
        read_file(root / found.front()) != read_file(root / other))
      refuse_ambiguity(table, name, root / found.front(), root / other);
  }
}

void require_own_files(const Table& table, const std::vector<std::string>& names,
                       const std::vector<std::string>& places) {
  std::unordered_map<std::string_view, std::size_t> owners;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto [owner, is_new] = owners.try_emplace(places[i], i);
    if (is_new || places[i].empty() || PathKey(names[owner->second]).stem == PathKey(names[i]).stem)
      continue;
    throw InputError(
        R"({} names "{}" and "{}", which both lead to {}. Name the right folder with --images.)",
        table.source(), names[owner->second], names[i], places[i]);
  }
}

}  // namespace

std::vector<std::string> locate_images(const Table& table, const std::vector<std::string>& names,
                                       const fs::path& root) {
  const bool is_alone = table.reading() == Reading::each_row_alone;
  std::vector<std::string> places =
      is_alone ? in_any_usual_folder(table, names, root) : in_one_usual_folder(names, root);
  if (std::ranges::count(places, "") == 0) return places;

  const ImageIndex index(root);
  // If a folder such as masks/ repeats the names of images that were found, then a file there
  // must not stand in for an image that is missing.
  bool has_parallel_folder = false;
  for (std::size_t i = 0; i < names.size() && !has_parallel_folder; ++i)
    has_parallel_folder = !places[i].empty() && index.matches(names[i]).size() > 1;
  if (has_parallel_folder && !is_alone) return places;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!places[i].empty()) continue;
    const std::vector<std::string> found = index.matches(names[i]);
    if (found.empty()) continue;
    if (has_parallel_folder) refuse_ambiguity(table, names[i], "missing", root / found.front());
    require_copies(table, names[i], found, root);
    places[i] = found.front();
  }
  require_own_files(table, names, places);
  return places;
}

std::string find_file_column(const Table& table, const fs::path& root,
                             std::span<const std::string> nodes) {
  const ImageIndex index(root);
  const std::vector<Column> columns = table.read_all_but(nodes);
  std::vector<std::int64_t> counts;
  counts.reserve(columns.size());
  for (const Column& column : columns) {
    counts.push_back(std::ranges::count_if(
        column.spellings, [&](const std::string& name) { return !index.matches(name).empty(); }));
  }
  if (columns.empty()) return "";
  const std::size_t best = std::ranges::max_element(counts) - counts.begin();
  // A few matches are chance, as when labels 0 and 1 meet the files 0.png and 1.png.
  if (2 * counts[best] < std::ssize(columns[best].cells)) return "";
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const bool is_rival =
        table.reading() == Reading::together ? 2 * counts[c] > counts[best] : counts[c] > 0;
    if (!is_rival || (columns[c].spellings == columns[best].spellings &&
                      columns[c].cells == columns[best].cells))
      continue;
    throw InputError(
        R"(in {}, both "{}" and "{}" could name the pictures. Choose one with --file-column.)",
        table.source(), columns[best].name, columns[c].name);
  }
  if (columns[best].name.empty())
    throw InputError(
        R"(in {}, a column without a name could name the pictures. If so, call it "file_name".)",
        table.source());
  return columns[best].name;
}

}  // namespace causalgan
