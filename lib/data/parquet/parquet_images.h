#pragma once

#include <map>
#include <mutex>

#include "causalgan/data/images/image_source.h"
#include "causalgan/data/parquet/shard.h"

namespace causalgan {

/// The images whose files' bytes lie in a column of Parquet files.
class ParquetImages final : public ImageSource {
 public:
  /// `column` may be empty unless several could hold the images. Throws InputError if that is
  /// unclear.
  ParquetImages(std::vector<fs::path> files, const std::string& column, Window window);

  std::int64_t rows() const override { return starts_.back(); }
  std::string identity() const override;
  std::string fingerprint() const override;
  std::string name(std::int64_t row) const override { return "picture " + std::to_string(row); }
  Image load(std::int64_t row) const override { return load_centre(row, 0); }
  Image load_centre(std::int64_t row, int side) const override;
  void set_window(const Window& window) override { window_ = window; }

 private:
  std::string bytes_of(std::int64_t row) const;
  std::string read_row(std::int64_t row) const;

  std::vector<fs::path> files_;
  std::vector<std::int64_t> starts_ = {0};  // the first row of each file, and the count of all
  std::string leaf_;
  Window window_;

  // A column can only be read forwards, and threads ask for their rows slightly out of order. So
  // the last few rows that were passed over are kept.
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Shard> shard_;
  mutable std::size_t open_file_ = 0;
  mutable std::int64_t next_row_ = 0;
  mutable std::map<std::int64_t, std::string> passed_;
};

}  // namespace causalgan
