#pragma once

#include "causalgan/data/discovery.h"

namespace causalgan {

/// Opens one Parquet file. Images that it names, and does not hold, are in or under `root`.
Dataset open_parquet_file(const fs::path& file, const fs::path& root, const LabelSearch& search);

/// Opens the Parquet files in and under a folder as one table, if their paths differ only in
/// numbers, in the parts of a split, and in folders such as year=2020. Returns nothing if none of
/// them has a column of use, and throws InputError if several tables have.
std::optional<Dataset> open_parquet_folder(const fs::path& folder, const LabelSearch& search);

}  // namespace causalgan
