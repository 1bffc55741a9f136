#include <freexl.h>

#include <memory>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/data/sources/workbook.h"

namespace causalgan {
namespace {

void require_xls_success(int status) {
  if (status != FREEXL_OK)
    throw InputError("it is damaged or has a password (FreeXL's error {}). Save it as xlsx or CSV.",
                     status);
}

std::string xls_cell(const void* book, std::uint32_t row, std::uint16_t column) {
  FreeXL_CellValue cell{};
  require_xls_success(freexl_get_cell_value(book, row, column, &cell));
  if (cell.type == FREEXL_CELL_NULL) return "";
  if (cell.type == FREEXL_CELL_INT) return std::to_string(cell.value.int_value);
  if (cell.type == FREEXL_CELL_DOUBLE) return spell_cell_number(cell.value.double_value);
  return cell.value.text_value == nullptr ? "" : cell.value.text_value;
}

}  // namespace

std::vector<Sheet> read_xls(const fs::path& path) {
  const void* book = nullptr;
  const int status = freexl_open(path.c_str(), &book);
  const std::unique_ptr<const void, int (*)(const void*)> owner(book, freexl_close);
  require_xls_success(status);
  unsigned int count = 0;
  require_xls_success(freexl_get_info(book, FREEXL_BIFF_SHEET_COUNT, &count));
  std::vector<Sheet> sheets(count);
  for (std::uint16_t index = 0; Sheet& sheet : sheets) {
    const char* name = nullptr;
    unsigned int rows = 0;
    std::uint16_t columns = 0;
    require_xls_success(freexl_get_worksheet_name(book, index, &name));
    require_xls_success(freexl_select_active_worksheet(book, index++));
    require_xls_success(freexl_worksheet_dimensions(book, &rows, &columns));
    sheet.hides_formulas = true;
    sheet.name = name == nullptr ? "" : name;
    for (std::uint32_t row = 0; row < rows; ++row) {
      for (std::uint16_t column = 0; column < columns; ++column) {
        if (std::string text = xls_cell(book, row, column); !trim(text).empty())
          sheet.rows[row].emplace_back(column, std::move(text));
      }
    }
  }
  return sheets;
}

}  // namespace causalgan
