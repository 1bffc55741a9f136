#pragma once

#include "causalgan/core/files.h"
#include "causalgan/data/tables/table.h"

namespace causalgan {

/// Whether `name` has the extension of a table that `read_label_file` reads. Plain .txt and .json
/// files do not count, because most of those hold something else.
bool is_table_name(std::string_view name);

/// Reads a table in text or JSON, gzipped or not, in Parquet or in an Excel workbook. `sheet` may
/// name one of a workbook's sheets.
/// Unless it `reads_formats`, a workbook's dates are numbers, and its merged cells are empty.
Table read_label_file(const fs::path& path, std::span<const std::string> expected, Reading reading,
                      const std::string& sheet = "", bool reads_formats = true);

}  // namespace causalgan
