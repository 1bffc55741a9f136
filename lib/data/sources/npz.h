#pragma once

#include <map>
#include <optional>

#include "causalgan/core/files.h"
#include "causalgan/data/images/image_source.h"
#include "causalgan/data/images/npy.h"
#include "causalgan/data/tables/table.h"

// An npz file holds a dataset as NumPy arrays. MedMNIST's are train_images and train_labels, and
// the same for val and test. Keras's x_train and y_train are read too, and so are plain images and
// labels.
namespace causalgan {

/// Reads the labels as the column `label`, or `label_0`, `label_1` and so on. If the file is
/// divided into parts, the column `split` says which part each row is from.
Table read_npz_table(const fs::path& path, Reading reading);

/// The file's images, in the order of that table's rows. The file may also be an npy array of
/// images alone.
class NpzImages final : public ImageSource {
 public:
  NpzImages(const fs::path& path, const Window& window);
  NpzImages(const NpzImages&) = delete;
  NpzImages& operator=(const NpzImages&) = delete;

  std::int64_t rows() const override { return rows_; }
  std::string identity() const override { return place_ + ' ' + window_.identity(); }
  std::string fingerprint() const override;
  std::string name(std::int64_t row) const override { return "picture " + std::to_string(row); }
  Image load(std::int64_t row) const override;
  void set_window(const Window& window) override { window_ = window; }

 private:
  std::map<std::string, std::string> members_;
  std::optional<MappedFile> mapped_;  // an npy file, which has no members
  std::vector<NpyArray> parts_;       // views of those
  std::int64_t rows_ = 0;
  Window window_;
  std::string place_;
};

}  // namespace causalgan
