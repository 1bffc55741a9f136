#pragma once

#include <optional>

#include "causalgan/data/dataset.h"

namespace causalgan {

/// What is known about the labels that are being looked for.
struct LabelSearch {
  std::span<const std::string> expected;  ///< the columns that would be of use
  Reading reading;
  const DataOptions& options;
};

/// Whether --join names the file.
bool is_joined(const fs::path& file, const DataOptions& options);

/// Opens a file of labels, or an IDX, npz or Parquet file. The images that it names are in or under
/// `root`.
Dataset open_label_source(const fs::path& file, const fs::path& root, const LabelSearch& search);

/// Finds the labels of a folder, in the order that docs/datasets.md gives. Returns nothing if it
/// has none, and throws InputError if it is unclear which are meant.
std::optional<Dataset> open_dataset_folder(const fs::path& folder, const LabelSearch& search);

}  // namespace causalgan
