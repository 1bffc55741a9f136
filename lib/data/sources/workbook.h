#pragma once

#include <map>

#include "causalgan/core/files.h"
#include "causalgan/data/tables/table.h"

namespace causalgan {

/// The cells of a workbook's sheet that are not empty.
struct Sheet {
  std::string name;
  bool is_hidden = false;
  std::int64_t unsaved_formulas = 0;  ///< those whose results the file lacks, which count as empty
  bool hides_formulas = false;        ///< whether its reader gives a formula's cell as empty
  /// Each row's cells, by the number of the row and then of the column, both counted from 0.
  std::map<std::uint32_t, std::vector<std::pair<std::uint32_t, std::string>>> rows = {};
};

/// Parses the unpacked parts of an xlsx file, given by their names. Throws InputError with the
/// reason. If it `reads_formats`, it spells dates as such, and repeats a merged cell down its rows.
std::vector<Sheet> parse_xlsx(const std::map<std::string, std::string>& parts,
                              bool reads_formats = true);

/// Reads a workbook in Excel's old binary format. Throws InputError with the reason.
std::vector<Sheet> read_xls(const fs::path& path);

/// Spells a cell's number with the 15 digits that Excel shows.
std::string spell_cell_number(double number);

/// Makes a table of the sheet called `name`. If that is empty, it takes the visible sheet that has
/// the most `expected` columns, and throws InputError if there are several of those.
Table table_of_workbook(const std::vector<Sheet>& sheets, const std::string& name,
                        const std::string& source, std::span<const std::string> expected,
                        Reading reading);

}  // namespace causalgan
