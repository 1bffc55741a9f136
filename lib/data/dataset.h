#pragma once

#include <memory>

#include "causalgan/core/files.h"
#include "causalgan/data/data_options.h"
#include "causalgan/data/images/image_source.h"
#include "causalgan/data/tables/table.h"

namespace causalgan {

/// A table of labels, and the location of its images if it has any.
struct Dataset {
  enum class Layout { demo, celeba, table, class_folders, idx, npz, array, parquet };

  Layout layout;
  /// The folder that the table's file names are relative to, or the IDX, npz or npy file of
  /// images. For Parquet with images inside, it is the file or the folder of the shards.
  fs::path root;
  Table table;
  fs::path partition = {};                 ///< CelebA's list of training rows, if the folder has it
  std::vector<fs::path> label_files = {};  ///< those that the table was made from
  /// The options that it was opened with. Their paths are those that were found.
  DataOptions options = {};
  std::vector<bool> chosen = {};  ///< for each row, whether --where keeps it; empty without that
  /// The column in which the source itself says which rows train, or an empty text.
  std::string own_split = {};
  /// The files beside the table that name some of its images as those for testing.
  std::vector<fs::path> test_lists = {};

  bool is_chosen(std::int64_t row) const { return chosen.empty() || chosen[row]; }
  /// Whether each image is a file that the table names, if there are images.
  bool has_files() const {
    return layout != Layout::demo && layout != Layout::parquet && !is_array(layout);
  }
  /// Whether one array holds all images of such a dataset, which then have one shape.
  static bool is_array(Layout layout) {
    return layout == Layout::idx || layout == Layout::npz || layout == Layout::array;
  }
  /// The folder in or under which those files lie.
  fs::path image_folder() const { return options.images.empty() ? root : fs::path(options.images); }
  /// The value of --split-column, or what the layout puts in its place, or an empty text.
  std::string split() const;
};

/// Opens `demo`, a dataset's folder or archive, a table's file, or an IDX or npz file. It does not
/// look for the images that a table names. `expected` names columns, which helps to find the table
/// and its header.
Dataset open_dataset(const std::string& name_or_path, std::span<const std::string> expected = {},
                     Reading reading = Reading::together, const DataOptions& options = {});

/// If no column obviously names the images, this looks for one among the files, and notes it in
/// the table and in the options. The columns of `nodes` are not considered.
void settle_file_column(Dataset& dataset, std::span<const std::string> nodes = {});

/// Returns `window` with what the dataset's options say about decoding.
Window window_for(const DataOptions& options, Window window);

/// Opens the dataset's images. Throws InputError if the dataset has only labels.
std::unique_ptr<ImageSource> open_images(const Dataset& dataset, const Window& window = {});

/// Throws InputError unless there is an image for each of the table's `rows`.
void require_image_count(const Dataset& dataset, const ImageSource& images, std::int64_t rows);

}  // namespace causalgan
