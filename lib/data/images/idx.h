#pragma once

#include <functional>
#include <vector>

#include "core/files.h"
#include "data/images/image_source.h"
#include "data/tables/table.h"

// MNIST's format: a file of pictures and a file of labels, each perhaps gzipped.
namespace causalgan {

/// Unsigned bytes in one or more dimensions.
struct IdxArray {
  std::vector<std::int64_t> shape;
  std::string bytes;
};

/// Reads `count` bytes at most into `out`, and returns how many.
using ByteSource = std::function<std::size_t(char* out, std::size_t count)>;

/// Throws InputError, with `source` as the file's name.
IdxArray parse_idx(const ByteSource& read, const std::string& source);

/// Such as train-images-idx3-ubyte.gz.
bool is_idx_images(const fs::path& path);

/// The labels beside such a file as the column `label`, and the columns of a CSV file beside it
/// whose name starts alike (train-morpho.csv). Throws InputError if there is neither.
Table read_idx_table(const fs::path& images);

class IdxImages final : public ImageSource {
 public:
  IdxImages(const fs::path& path, const Window& window);

  std::int64_t rows() const override { return array_.shape.front(); }
  std::string identity() const override { return identity_; }
  std::string fingerprint() const override;
  std::string name(std::int64_t row) const override { return "picture " + std::to_string(row); }
  Image load(std::int64_t row) const override;

 private:
  IdxArray array_;
  Window window_;
  std::string identity_;
};

}  // namespace causalgan
