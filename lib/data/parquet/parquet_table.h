#pragma once

#include "causalgan/core/files.h"
#include "causalgan/data/tables/table.h"

namespace causalgan {

/// A Parquet file, with the cells that its path gives to all of its rows.
struct ShardFile {
  fs::path path;
  std::map<std::string, std::string> cells = {};
};

bool is_parquet_name(std::string_view name);

/// Reads the labels of files that have the same columns, as one table. It leaves out images, and
/// also long lists such as embeddings, unless they are among the `expected` columns.
Table read_parquet_table(std::span<const ShardFile> files, std::string source,
                         std::span<const std::string> expected, Reading reading);

}  // namespace causalgan
