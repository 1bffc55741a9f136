#include "data/image_files.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/hash.h"
#include "core/text.h"

namespace causalgan {
namespace {

/// `file_name`, or else the first column that holds an image's name.
std::string file_column(const Table& table) {
  if (std::ranges::count(table.header(), "file_name") > 0) return "file_name";
  for (std::size_t c = 0; c < std::min(table.header().size(), table.first_row().size()); ++c) {
    const std::string cell = to_lower(table.first_row()[c]);
    if (cell.ends_with(".jpg") || cell.ends_with(".jpeg") || cell.ends_with(".png")) {
      return table.header()[c];
    }
  }
  throw InputError(
      R"({} names no images: it needs a column "file_name". For labels alone, use pretrain.)",
      table.source());
}

fs::path image_folder(const Table& table, const Column& names, const fs::path& root) {
  constexpr std::array kFolders = {"", "img_align_celeba", "Img/img_align_celeba", "images"};
  // The first few files may be the missing ones, which packing then reports by name.
  for (const std::string& name :
       std::span(names.spellings).first(std::min<std::size_t>(names.spellings.size(), 100))) {
    for (const char* folder : kFolders) {
      if (fs::is_regular_file(root / folder / name)) return root / folder;
    }
  }
  throw InputError(
      "the images that {} names ({}) are not in {}, nor in images/ or img_align_celeba/ there",
      table.source(), list_some(names.spellings, 2), root.string());
}

}  // namespace

ImageFiles::ImageFiles(const Table& table, const fs::path& root)
    : names_(std::move(table.read(std::array{file_column(table)}).front())),
      folder_(image_folder(table, names_, root)),
      identity_(fs::weakly_canonical(table.source()).string()) {}

std::string ImageFiles::fingerprint() const {
  std::string facts(as_chars(std::span(names_.cells)));
  for (const std::string& name : names_.spellings) {
    std::error_code missing;
    const fs::path path = folder_ / name;
    fmt::format_to(std::back_inserter(facts), "{} {} {}\n", name, fs::file_size(path, missing),
                   fs::last_write_time(path, missing).time_since_epoch().count());
  }
  return hash_hex(facts);
}

Image ImageFiles::load(std::int64_t row) const {
  return decode_image(read_file(folder_ / name(row)));
}

}  // namespace causalgan
