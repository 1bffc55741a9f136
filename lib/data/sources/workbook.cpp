#include "causalgan/data/sources/workbook.h"

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

/// Writes a sheet as text with tabs and with one line for each row, so that titles above the header
/// are dealt with as in any other table, and messages give the row's number.
std::string text_of_sheet(const Sheet& sheet, const std::string& source) {
  std::size_t left = SIZE_MAX;
  std::size_t right = 0;
  for (const auto& [row, cells] : sheet.rows) {
    for (const auto& [column, cell] : cells) {
      left = std::min<std::size_t>(left, column);
      right = std::max<std::size_t>(right, column);
    }
  }
  if (sheet.rows.empty()) return "";
  if ((right - left + 1) * sheet.rows.size() > kMostCells)
    throw InputError("{} has more than {}, which is the limit", source,
                     count_of(kMostCells, "cell"));
  std::string text;
  for (std::uint32_t line = 0; const auto& [row, cells] : sheet.rows) {
    text.append(row - std::exchange(line, row + 1), '\n');
    std::vector<std::string> fields(right - left + 1);
    for (auto [column, cell] : cells) {
      std::ranges::replace_if(
          cell, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
      cell = csv_field(cell);
      fields[column - left] = cell.starts_with('"') ? cell : '"' + cell + '"';
    }
    for (const std::string& field : fields) text += field + '\t';
    text.back() = '\n';
  }
  return text;
}

Table table_of_sheet(const Sheet& sheet, const std::string& source,
                     std::span<const std::string> expected, Reading reading) {
  const std::string place = fmt::format("{} (sheet {})", source, sheet.name);
  return {text_of_sheet(sheet, place), place, expected, reading};
}

const Sheet& choose_sheet(const std::vector<Sheet>& sheets, const std::string& source,
                          std::span<const std::string> expected, Reading reading) {
  const QuietLog quiet;
  std::map<std::int64_t, std::vector<const Sheet*>> by_columns;
  for (const Sheet& sheet : sheets) {
    if (sheet.is_hidden || sheet.rows.size() < 2) continue;
    std::int64_t columns = -1;
    try {
      const Table table = table_of_sheet(sheet, source, expected, reading);
      columns =
          std::ranges::count_if(expected, [&](const auto& name) { return table.has_column(name); });
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it is reported if it is chosen
    }
    by_columns[columns].push_back(&sheet);
  }
  if (by_columns.empty())
    throw InputError("{} has no visible sheet with a header and rows", source);
  const std::vector<const Sheet*>& best = by_columns.rbegin()->second;
  if (best.size() == 1) return *best.front();
  std::vector<std::string> names;
  std::ranges::transform(best, std::back_inserter(names), &Sheet::name);
  throw InputError("{} has several sheets that could hold the labels ({}). Name one with --sheet.",
                   source, list_some(names));
}

}  // namespace

std::string spell_cell_number(double number) {
  return fmt::format("{:.15g}", number);
}

Table table_of_workbook(const std::vector<Sheet>& sheets, const std::string& name,
                        const std::string& source, std::span<const std::string> expected,
                        Reading reading) {
  std::vector<std::string> names;
  std::ranges::transform(sheets, std::back_inserter(names), &Sheet::name);
  const auto named = std::ranges::find(names, fold_name(name), fold_name);
  if (!name.empty() && named == names.end()) {
    throw InputError(R"(--sheet: {} has no sheet "{}". {})", source, name,
                     suggest_name(name, names, "sheets"));
  }
  const Sheet& sheet = name.empty() ? choose_sheet(sheets, source, expected, reading)
                                    : sheets[named - names.begin()];
  if (sheet.unsaved_formulas > 0) {
    log_warning(
        "{} has {} without a saved result, which count as missing. Open the workbook in a "
        "spreadsheet program, and save it.",
        source, count_of(sheet.unsaved_formulas, "formula"));
  }
  Table table = table_of_sheet(sheet, source, expected, reading);
  for (const std::string& column : expected) {
    if (!sheet.hides_formulas || !table.has_column(column) ||
        std::ranges::count(table.read(column).spellings, "") == 0)
      continue;
    log_warning(
        R"({}: column "{}" has empty cells. If they hold formulas, which cannot be read from xls, save the workbook as xlsx.)",
        source, column);
  }
  return table;
}

}  // namespace causalgan
