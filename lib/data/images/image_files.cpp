#include "causalgan/data/images/image_files.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "causalgan/causalgan.h"
#include "causalgan/core/file_tree.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/image_finder.h"

namespace causalgan {
namespace {

/// The columns that may name the images. Unless each row is read alone, the first row decides.
std::vector<std::string> file_columns(const Table& table) {
  if (!table.file_column().empty()) return {table.file_column()};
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

}  // namespace

bool names_images(const Table& table) {
  return !file_columns(table).empty();
}

Column read_file_names(const Table& table) {
  const std::vector<std::string> columns = file_columns(table);
  if (columns.size() == 1) return table.read(columns.front());
  if (columns.size() > 1) {
    throw InputError(
        R"({} names pictures in several columns ({}). Choose one with --file-column, or rename it to "file_name".)",
        table.source(), list_some(columns));
  }
  throw InputError(
      R"({} names no images: it needs a column "file_name", or one that --file-column names. For labels alone, use pretrain.)",
      table.source());
}

ImageFiles::ImageFiles(const Table& table, const fs::path& root, Window window)
    : names_(read_file_names(table)),
      paths_(locate_images(table, names_.spellings, root)),
      root_(root.lexically_normal()),
      window_(std::move(window)),
      place_(fmt::format("{} {} {}", fs::weakly_canonical(table.source()).string(),
                         fs::weakly_canonical(root).string(), names_.name)) {
  if (std::ranges::all_of(paths_, &std::string::empty)) {
    throw InputError(
        "the images that {} names ({}) are not in {}, nor in any folder there. Say where they are "
        "with --images, which may name a zip or tar file.",
        table.source(), list_some(names_.spellings, 2), root.string());
  }
  for (std::size_t i = 0; i < paths_.size(); ++i)
    paths_[i] =
        (root / (paths_[i].empty() ? names_.spellings[i] : paths_[i])).lexically_normal().string();
}

std::string ImageFiles::fingerprint() const {
  std::string text(as_chars(std::span(names_.cells)));
  for (const std::string& path : paths_) {
    text += fmt::format("{} {}\n",
                        path.substr(path.starts_with(root_.native()) ? root_.native().size() : 0),
                        file_stamp(path));
  }
  return hash_hex(text);
}

Image ImageFiles::load_centre(std::int64_t row, int side) const {
  const std::string& path = paths_[names_.cells[row]];
  require_size_within(path, kMostImageBytes, "a picture");
  return decode_image(read_file(path), window_, side);
}

void ImageFiles::add(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    names_.append(fs::path(path).lexically_relative(root_).string());
    paths_.push_back(path);
  }
}

std::vector<std::string> ImageFiles::unlisted() const {
  const std::unordered_set<std::string> listed(paths_.begin(), paths_.end());
  std::set<fs::path> folders;
  for (const std::string& path : paths_) {
    const fs::path folder = fs::path(path).parent_path();
    if (!folders.contains(folder) && is_file(path)) folders.insert(folder);
  }
  std::vector<std::string> found;
  for (const fs::path& folder : folders) {
    for (const fs::path& entry : files_in(folder / ".")) {
      const std::string path = entry.lexically_normal().string();
      if (is_image_name(path) && !listed.contains(path)) found.push_back(path);
    }
  }
  return found;
}

}  // namespace causalgan
