#pragma once

#include <optional>

#include "causalgan/data/dataset.h"

// Datasets whose rows come from listing the images in a folder, apart from the masks of others.
namespace causalgan {

/// Gives each image under a subfolder that subfolder's name as its `label`. The names of deeper
/// folders become `label2`, `label3` and so on. Returns nothing unless at least two subfolders hold
/// images.
std::optional<Dataset> open_class_folders(const fs::path& folder, Reading reading,
                                          const DataOptions& options);

/// Makes a table with only the column `file_name`, and a row for each image in or under `folder`.
Dataset open_bare_images(const fs::path& folder, Reading reading, const DataOptions& options);

}  // namespace causalgan
