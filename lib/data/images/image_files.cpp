#include "data/images/image_files.h"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_set>

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"

namespace causalgan {
namespace {

/// The columns that may name the pictures. Unless each row is read alone, the first row decides.
std::vector<std::string> file_columns(const Table& table) {
  if (table.has_column("file_name")) return {"file_name"};
  std::vector<std::string> found;
  if (table.reading() == Reading::each_row_alone) {
    for (const Column& column : table.read_all_but({})) {
      if (std::ranges::any_of(column.spellings, is_image_name)) found.push_back(column.name);
    }
    return found;
  }
  for (std::size_t c = 0; c < std::min(table.header().size(), table.first_row().size()); ++c) {
    if (is_image_name(table.first_row()[c])) return {table.header()[c]};
  }
  return found;
}

/// Tables from Windows separate folders with backslashes.
fs::path relative_path(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return name;
}

constexpr std::array kPictureFolders = {"",
                                        "img_align_celeba",
                                        "img_align_celeba/img_align_celeba",
                                        "Img/img_align_celeba",
                                        "../Img/img_align_celeba",
                                        "images",
                                        "images/img_align_celeba"};

bool is_file(const fs::path& path) {
  std::error_code unusable;
  return fs::is_regular_file(path, unusable);
}

[[noreturn]] void refuse_absent_images(const Table& table, const Column& names,
                                       const fs::path& root) {
  throw InputError(
      "the images that {} names ({}) are not in {}, nor in images/ or img_align_celeba/ there",
      table.source(), list_some(names.spellings, 2), root.string());
}

fs::path image_folder(const Table& table, const Column& names, const fs::path& root) {
  // The first few files may be the missing ones, which packing then reports by name.
  for (const std::string& name :
       std::span(names.spellings).first(std::min<std::size_t>(names.spellings.size(), 100))) {
    for (const char* folder : kPictureFolders) {
      if (is_file(root / folder / relative_path(name))) return root / folder;
    }
  }
  refuse_absent_images(table, names, root);
}

/// Puts before each name the folder under `root` that holds its own file, so that no row decides
/// where the others are looked for.
void locate_each_file(const Table& table, Column& names, const fs::path& root) {
  std::vector<fs::path> folders(kPictureFolders.begin(), kPictureFolders.end());
  std::erase_if(folders, [&](const fs::path& folder) { return !fs::is_directory(root / folder); });
  bool has_found_any = false;
  for (std::string& name : names.spellings) {
    fs::path found;
    for (const fs::path& folder : folders) {
      const fs::path place = folder / relative_path(name);
      if (!is_file(root / place)) continue;
      if (found.empty()) found = place;
      if (fs::equivalent(root / found, root / place)) continue;
      throw InputError("{} names a picture that could be {} or {}. Move one of them away.",
                       table.source(), (root / found).string(), (root / place).string());
    }
    if (found.empty()) continue;
    name = found.string();
    has_found_any = true;
  }
  if (!has_found_any) refuse_absent_images(table, names, root);
}

}  // namespace

bool names_images(const Table& table) {
  return !file_columns(table).empty();
}

Column read_file_names(const Table& table) {
  const std::vector<std::string> columns = file_columns(table);
  if (columns.size() == 1) return table.read(columns.front());
  if (columns.size() > 1) {
    throw InputError(
        R"({} names pictures in several columns ({}). Rename the right one to "file_name".)",
        table.source(), list_some(columns));
  }
  throw InputError(
      R"({} names no images: it needs a column "file_name". For labels alone, use pretrain.)",
      table.source());
}

ImageFiles::ImageFiles(const Table& table, const fs::path& root, const Window& window)
    : names_(read_file_names(table)),
      folder_(table.reading() == Reading::together ? image_folder(table, names_, root) : root),
      window_(window),
      identity_(fmt::format("{} {} {}", fs::weakly_canonical(table.source()).string(), window.low,
                            window.high)) {
  if (table.reading() == Reading::each_row_alone) locate_each_file(table, names_, root);
}

std::string ImageFiles::fingerprint() const {
  std::string facts(as_chars(std::span(names_.cells)));
  for (const std::string& name : names_.spellings) {
    std::error_code missing;
    const fs::path path = folder_ / relative_path(name);
    fmt::format_to(std::back_inserter(facts), "{} {} {}\n", name, fs::file_size(path, missing),
                   fs::last_write_time(path, missing).time_since_epoch().count());
  }
  return hash_hex(facts);
}

Image ImageFiles::load_centre(std::int64_t row, int side) const {
  return decode_image(read_file(folder_ / relative_path(name(row))), window_, side);
}

std::int64_t ImageFiles::add_unlisted() {
  const std::vector<std::string> paths = unlisted();
  for (const std::string& path : paths)
    names_.append(fs::path(path).lexically_relative(folder_.lexically_normal()).string());
  return std::ssize(paths);
}

std::vector<std::string> ImageFiles::unlisted() const {
  std::unordered_set<std::string> listed;
  std::set<fs::path> folders;
  for (const std::string& name : names_.spellings) {
    const fs::path path = (folder_ / relative_path(name)).lexically_normal();
    listed.insert(path.string());
    folders.insert(path.parent_path());
  }
  std::vector<std::string> found;
  for (const fs::path& folder : folders) {
    if (std::error_code unusable; !fs::is_directory(folder / ".", unusable)) continue;
    for (const fs::path& entry : visible_entries(folder / ".")) {
      const std::string path = entry.lexically_normal().string();
      if (is_image_name(path) && !listed.contains(path)) found.push_back(path);
    }
  }
  return found;
}

}  // namespace causalgan
