#include "causalgan/data/parquet/parquet_images.h"

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/file_tree.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

std::string choose_image_leaf(const fs::path& file, const std::string& column) {
  const std::vector<std::string> leaves = Shard(file).image_leaves();
  if (leaves.size() == 1 && column.empty()) return leaves.front();
  std::vector<std::string> names;
  for (const std::string& leaf : leaves) {
    const std::string& name =
        names.emplace_back(leaf.ends_with(".bytes") ? leaf.substr(0, leaf.rfind('.')) : leaf);
    if (to_lower(name) == (column.empty() ? "image" : to_lower(column))) return leaf;
  }
  throw InputError(
      "{} could have its pictures in these columns: {}. Choose one with --file-column.",
      file.string(), list_some(names));
}

}  // namespace

ParquetImages::ParquetImages(std::vector<fs::path> files, const std::string& column, Window window)
    : files_(std::move(files)),
      leaf_(choose_image_leaf(files_.front(), column)),
      window_(std::move(window)) {
  for (const fs::path& file : files_) starts_.push_back(starts_.back() + Shard(file).rows());
}

std::string ParquetImages::identity() const {
  return fmt::format("{} {} {} {}", fs::weakly_canonical(files_.front()).string(), files_.size(),
                     leaf_, window_.identity());
}

std::string ParquetImages::fingerprint() const {
  std::string text;
  for (const fs::path& file : files_)
    text += fmt::format("{} {}\n", file.filename().string(), file_stamp(file));
  return hash_hex(text);
}

Image ParquetImages::load_centre(std::int64_t row, int side) const {
  const std::string bytes = bytes_of(row);
  if (bytes.empty()) throw InputError("its row holds no picture");
  return decode_image(bytes, window_, side);
}

std::string ParquetImages::bytes_of(std::int64_t row) const {
  constexpr std::int64_t kMostPassed = 64;
  const std::scoped_lock lock(mutex_);
  if (auto kept = passed_.extract(row)) return std::move(kept.mapped());
  if (row < next_row_ || row > next_row_ + kMostPassed) next_row_ = row;
  try {
    for (; next_row_ < row; ++next_row_) passed_[next_row_] = read_row(next_row_);
  } catch (const InputError&) {
    passed_.erase(next_row_);  // Whoever asks for that row gets the error.
  }
  while (std::ssize(passed_) > kMostPassed) passed_.erase(passed_.begin());
  next_row_ = row + 1;
  return read_row(row);
}

std::string ParquetImages::read_row(std::int64_t row) const {
  const std::size_t file = std::ranges::upper_bound(starts_, row) - starts_.begin() - 1;
  if (!shard_ || file != open_file_) shard_ = std::make_unique<Shard>(files_[file]);
  open_file_ = file;
  if (shard_->rows() != starts_[file + 1] - starts_[file])
    throw InputError("{} has changed while it was read", files_[file].string());
  return shard_->read_blob(leaf_, row - starts_[file]);
}

}  // namespace causalgan
