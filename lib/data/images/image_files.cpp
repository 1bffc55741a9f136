#include "data/images/image_files.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <unordered_set>

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"

namespace causalgan {
namespace {

std::optional<std::string> file_column(const Table& table) {
  if (table.has_column("file_name")) return "file_name";
  for (std::size_t c = 0; c < std::min(table.header().size(), table.first_row().size()); ++c) {
    if (is_image_name(table.first_row()[c])) return table.header()[c];
  }
  return std::nullopt;
}

/// Tables from Windows separate folders with backslashes.
fs::path relative_path(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return name;
}

fs::path image_folder(const Table& table, const Column& names, const fs::path& root) {
  constexpr std::array kFolders = {"",
                                   "img_align_celeba",
                                   "img_align_celeba/img_align_celeba",
                                   "Img/img_align_celeba",
                                   "../Img/img_align_celeba",
                                   "images",
                                   "images/img_align_celeba"};
  // The first few files may be the missing ones, which packing then reports by name.
  for (const std::string& name :
       std::span(names.spellings).first(std::min<std::size_t>(names.spellings.size(), 100))) {
    for (const char* folder : kFolders) {
      if (std::error_code unusable;
          fs::is_regular_file(root / folder / relative_path(name), unusable))
        return root / folder;
    }
  }
  throw InputError(
      "the images that {} names ({}) are not in {}, nor in images/ or img_align_celeba/ there",
      table.source(), list_some(names.spellings, 2), root.string());
}

}  // namespace

bool names_images(const Table& table) {
  return file_column(table).has_value();
}

Column read_file_names(const Table& table) {
  if (const auto column = file_column(table)) return table.read(*column);
  throw InputError(
      R"({} names no images: it needs a column "file_name". For labels alone, use pretrain.)",
      table.source());
}

ImageFiles::ImageFiles(const Table& table, const fs::path& root, const Window& window)
    : names_(read_file_names(table)),
      folder_(image_folder(table, names_, root)),
      window_(window),
      identity_(fmt::format("{} {} {}", fs::weakly_canonical(table.source()).string(), window.low,
                            window.high)) {}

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
