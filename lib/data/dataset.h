#pragma once

#include <memory>

#include "core/files.h"
#include "data/images/image_source.h"
#include "data/tables/table.h"

namespace causalgan {

/// A table of labels, and the location of its pictures if it has any.
struct Dataset {
  enum class Layout { demo, celeba, table, class_folders, idx };

  Layout layout;
  /// The folder that the table's file names are relative to, or the IDX file of pictures.
  fs::path root;
  Table table;
  fs::path partition = {};  ///< CelebA's list of training rows, if the folder has it
};

/// Opens `demo`, a dataset folder, a table's file or an IDX file. It does not look for pictures.
/// `expected` names columns, which helps to find the table's header.
Dataset open_dataset(const std::string& name_or_path, std::span<const std::string> expected = {},
                     Reading reading = Reading::together);

/// Opens the dataset's pictures. Throws InputError if the dataset has only labels.
std::unique_ptr<ImageSource> open_images(const Dataset& dataset, const Window& window = {});

/// Throws InputError unless there is a picture for each of the table's `rows`.
void require_picture_count(const Dataset& dataset, const ImageSource& images, std::int64_t rows);

}  // namespace causalgan
