#pragma once

#include <functional>
#include <vector>

#include "causalgan/core/files.h"
#include "causalgan/data/images/image_source.h"
#include "causalgan/data/tables/table.h"

// IDX is MNIST's format. A dataset is a file of images and a file of labels, and either may be
// gzipped.
namespace causalgan {

/// The content of an IDX file, which is an array of unsigned bytes with one or more dimensions.
struct IdxArray {
  std::vector<std::int64_t> shape;
  std::string bytes;
};

/// Reads at most `count` bytes into `out`, and returns how many it read.
using ByteSource = std::function<std::size_t(char* out, std::size_t count)>;

/// Parses an IDX file. Throws InputError if it is malformed, with `source` as the file's name.
IdxArray parse_idx(const ByteSource& read, const std::string& source);

/// Whether `path` is a file with the name of IDX images, such as train-images-idx3-ubyte.gz.
bool is_idx_images(const fs::path& path);

/// Builds the table for the IDX file `images`. The file of labels beside it becomes the column
/// `label`, and a CSV file beside it whose name starts alike (train-morpho.csv) adds its columns.
/// Throws InputError if neither file exists.
Table read_idx_table(const fs::path& images, std::span<const std::string> expected = {},
                     Reading reading = Reading::together);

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
