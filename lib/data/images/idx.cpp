#include "causalgan/data/images/idx.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>

#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

IdxArray read_idx(const fs::path& path) {
  // zlib passes a file that is not compressed through as it is.
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file)
    throw InputError("cannot read {}: {}", path.string(), std::generic_category().message(errno));
  const auto read = [&](char* out, std::size_t count) -> std::size_t {
    const int got = gzread(file.get(), out, count);
    int code = 0;
    if (got < 0) throw InputError("{}. The file is damaged.", gzerror(file.get(), &code));
    return got;
  };
  return parse_idx(read, path.string());
}

/// What is in the same folder, and whose name starts as that of `images` does before "images".
std::vector<fs::path> companions(const fs::path& images, bool (*wanted)(const std::string&)) {
  const std::string own = images.filename().string();
  const std::string prefix = own.substr(0, own.rfind("images"));
  std::vector<fs::path> found;
  for (const fs::path& path :
       visible_entries(images.has_parent_path() ? images.parent_path() : ".")) {
    const std::string name = path.filename().string();
    if (name.starts_with(prefix) && wanted(name) && fs::is_regular_file(path))
      found.push_back(path);
  }
  return found;
}

bool has_idx_ending(const std::string& name, std::string_view content, std::string_view rank) {
  return name.find(content) != std::string::npos &&
         (name.ends_with(fmt::format("{}-ubyte", rank)) ||
          name.ends_with(fmt::format("{}-ubyte.gz", rank)));
}

Column label_column(const fs::path& path) {
  const IdxArray labels = read_idx(path);
  if (labels.shape.size() != 1) throw InputError("{} is not a list of labels", path.string());
  Column column{"label", {}, {}, {}};
  for (int value = 0; value < 256; ++value) column.spellings.push_back(std::to_string(value));
  for (const unsigned char byte : labels.bytes) column.cells.push_back(byte);
  return column;
}

std::vector<Column> side_columns(const fs::path& path, std::span<const std::string> expected,
                                 Reading reading) {
  std::vector<std::string> needed(expected.begin(), expected.end());
  std::erase(needed, "label");  // It may come from the file of labels.
  const Table table = Table::from_file(path, needed, reading);
  std::vector<std::string> names;
  for (const std::string& name : table.header()) {
    if (!name.empty() && std::ranges::count(table.header(), name) == 1) names.push_back(name);
  }
  std::vector<Column> columns = table.read(names);
  for (const Column& column : columns) {
    for (std::int64_t row = 0; column.name == "index" && row < std::ssize(column.cells); ++row) {
      if (parse_number(column.cell(row)) == static_cast<double>(row)) continue;
      throw InputError(
          "{}, line {}: the index is {}, where the pictures' order has {}. Sort it by index.",
          path.string(), column.first_line[column.cells[row]], column.cell(row), row);
    }
  }
  return columns;
}

}  // namespace

IdxArray parse_idx(const ByteSource& read, const std::string& source) {
  const auto read_word = [&]() -> std::int64_t {
    std::array<unsigned char, 4> word{};
    if (read(reinterpret_cast<char*>(word.data()), 4) != 4)
      throw InputError("{} was cut short", source);
    return ((word[0] * std::int64_t{256} + word[1]) * 256 + word[2]) * 256 + word[3];
  };
  const std::int64_t magic = read_word();  // 0, 0, the type (8 for bytes), the dimensions
  if (magic < 0x801 || magic > 0x804) throw InputError("{} is not an IDX file of bytes", source);
  IdxArray array;
  double size = 1;
  for (std::int64_t d = 0x800; d < magic; ++d)
    size *= static_cast<double>(array.shape.emplace_back(read_word()));
  constexpr double kMostBytes = 16e9;  // it is held in memory
  if (size == 0 || size > kMostBytes) {
    throw InputError("{} claims {:g} bytes; expected 1 to {:g}", source, size, kMostBytes);
  }
  // A block at a time, so that a header that lies costs no memory.
  constexpr std::size_t kBlock = 1U << 20U;
  while (static_cast<double>(array.bytes.size()) < size) {
    const std::size_t have = array.bytes.size();
    const std::size_t count = std::min(kBlock, static_cast<std::size_t>(size) - have);
    array.bytes.resize(have + count);
    if (read(&array.bytes[have], count) != count) throw InputError("{} was cut short", source);
  }
  // Reaching the end is also what makes zlib compare its checksum.
  if (char more = 0; read(&more, 1) != 0)
    throw InputError("{} is longer than its header says", source);
  return array;
}

bool is_idx_images(const fs::path& path) {
  const std::string name = path.filename().string();
  return has_idx_ending(name, "images", "idx3") && fs::is_regular_file(path);
}

Table read_idx_table(const fs::path& images, std::span<const std::string> expected,
                     Reading reading) {
  const auto labels =
      companions(images, [](const auto& name) { return has_idx_ending(name, "labels", "idx1"); });
  const auto tables = companions(images, [](const auto& name) { return name.ends_with(".csv"); });
  if (tables.size() > 1) {
    throw InputError("both {} and {} go with {}. Move one away.", tables[0].string(),
                     tables[1].string(), images.string());
  }
  std::vector<Column> columns =
      tables.empty() ? std::vector<Column>() : side_columns(tables.front(), expected, reading);
  if (!labels.empty() && std::ranges::find(columns, "label", &Column::name) == columns.end()) {
    columns.push_back(label_column(labels.front()));
  }
  if (columns.empty()) {
    throw InputError("{} has neither a file of labels nor a CSV file beside it", images.string());
  }
  const std::size_t rows = columns.back().cells.size();
  if (columns.front().cells.size() != rows) {
    throw InputError("{} has {} rows, but {} has {}", tables.front().string(),
                     columns.front().cells.size(), labels.front().string(), rows);
  }

  std::string text;
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) text += csv_field(names.emplace_back(column.name)) + ',';
  for (std::size_t row = 0; row < rows; ++row) {
    text.back() = '\n';
    for (const Column& column : columns)
      text += (column.cell(row).empty() ? "NA" : csv_field(column.cell(row))) + ',';
  }
  text.back() = '\n';
  return Table(std::move(text), (tables.empty() ? labels : tables).front().string(), names,
               reading);
}

IdxImages::IdxImages(const fs::path& path, const Window& window)
    : array_(read_idx(path)),
      window_(window),
      identity_(fmt::format("{} {}", fs::weakly_canonical(path).string(), window.identity())) {
  if (array_.shape.size() != 3 || array_.shape[1] * array_.shape[2] > kMostPixels) {
    throw InputError("{} does not hold grey pictures of up to {} pixels", path.string(),
                     kMostPixels);
  }
}

std::string IdxImages::fingerprint() const {
  return hash_hex(hash_hex(array_.bytes) + std::to_string(array_.shape[1]));
}

Image IdxImages::load(std::int64_t row) const {
  Image image(static_cast<int>(array_.shape[2]), static_cast<int>(array_.shape[1]), 1);
  std::copy_n(&array_.bytes[row * image.pixels.size()], image.pixels.size(), image.pixels.begin());
  apply_narrow_window(window_, image);
  return image;
}

}  // namespace causalgan
