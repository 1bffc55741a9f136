#pragma once

#include <memory>
#include <string>

#include "core/files.h"
#include "data/image_source.h"
#include "data/table.h"

namespace causalgan {

/// A label table, and the place of its pictures if it has any.
struct Dataset {
  enum class Layout { demo, celeba, table };

  Layout layout;
  fs::path root;  ///< the folder that the table's file names start from
  Table table;
};

/// Opens `demo`, a dataset folder, or a table's file. It does not look for pictures.
Dataset open_dataset(const std::string& name_or_path);

/// Throws InputError if the dataset has labels alone.
std::unique_ptr<ImageSource> open_images(const Dataset& dataset);

}  // namespace causalgan
