#include <charconv>
#include <cmath>
#include <pugixml.hpp>

#include "causalgan/causalgan.h"
#include "causalgan/core/dates.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/text.h"
#include "causalgan/data/sources/workbook.h"

// FreeXL reads this format too, but it drops the inline strings that pandas and openpyxl write, and
// the text that formulas give.
namespace causalgan {
namespace {

using WorkbookParts = std::map<std::string, std::string>;

constexpr std::uint32_t kSheetRows = 1'048'576;
constexpr std::uint32_t kSheetColumns = 16'384;

/// Some programs put a namespace's prefix before every name.
std::string_view without_prefix(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

std::vector<pugi::xml_node> elements(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent.children()) {
    if (without_prefix(child.name()) == name) found.push_back(child);
  }
  return found;
}

pugi::xml_node element(pugi::xml_node parent, std::string_view name) {
  return parent.find_child(
      [&](pugi::xml_node child) { return without_prefix(child.name()) == name; });
}

pugi::xml_document parse_part(const WorkbookParts& parts, const std::string& name) {
  const auto part = parts.find(name);
  if (part == parts.end())
    throw InputError("it is not a whole xlsx workbook: it lacks {:.80}", name);
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(
      part->second.data(), part->second.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
  if (!result) throw InputError("its part {:.80} is damaged: {}", name, result.description());
  return document;
}

/// Joins the differently formatted runs of a string, and decodes escapes such as _x000D_.
std::string string_in(pugi::xml_node node) {
  std::string text = element(node, "t").text().get();
  for (const pugi::xml_node run : elements(node, "r")) text += element(run, "t").text().get();
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::uint16_t code = 0;
    const bool is_escape =
        text.compare(i, 2, "_x") == 0 && i + 6 < text.size() && text[i + 6] == '_' &&
        std::from_chars(&text[i + 2], &text[i + 6], code, 16).ptr == &text[i + 6];
    if (is_escape) append_utf8(code, decoded);
    if (!is_escape) decoded += text[i];
    i += is_escape ? 6 : 0;
  }
  return decoded;
}

/// Whether a number format shows a year or a day. Its quoted and bracketed parts do not count.
bool is_date_format(int number, std::string_view code) {
  char closing = 0;
  for (std::size_t i = 0; i < code.size(); ++i) {
    const char c = code[i];
    if (closing != 0) {
      if (c == closing) closing = 0;
    } else if (c == '"' || c == '[') {
      closing = c == '[' ? ']' : c;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++i;
    } else if (c == 'y' || c == 'Y' || c == 'd' || c == 'D') {
      return true;
    }
  }
  // These are the built-in formats of dates, with those of East Asia.
  return code.empty() &&
         ((number >= 14 && number <= 17) || number == 22 || (number >= 27 && number <= 31) ||
          number == 36 || (number >= 50 && number <= 58));
}

/// What all sheets of a workbook share.
struct WorkbookContext {
  std::vector<std::string> strings;
  std::vector<bool> is_date;  // For each style.
  double day_zero = -25'569;  // It is the workbook's day 0, in days since 1970.
  bool fills_merges = false;
  /// Many cells may refer to one long text, so the bytes of their texts are limited.
  std::uint64_t bytes_left = 100'000'000;

  void spend(const std::string& text) {
    const std::uint64_t bytes = text.size() + 8;
    if (bytes > bytes_left)
      throw InputError("its cells repeat far more text than it holds, which is beyond the limit");
    bytes_left -= bytes;
  }
};

std::vector<bool> date_styles(pugi::xml_node styles) {
  std::map<int, std::string> codes;
  for (const pugi::xml_node format : elements(element(styles, "numFmts"), "numFmt"))
    codes[format.attribute("numFmtId").as_int()] = format.attribute("formatCode").value();
  std::map<int, bool> known;
  std::vector<bool> is_date;
  for (const pugi::xml_node style : elements(element(styles, "cellXfs"), "xf")) {
    const int number = style.attribute("numFmtId").as_int();
    if (!known.contains(number)) known[number] = is_date_format(number, codes[number]);
    is_date.push_back(known[number]);
  }
  return is_date;
}

std::string value_of_cell(pugi::xml_node cell, const WorkbookContext& book) {
  const std::vector<std::string>& shared = book.strings;
  const std::string_view type = cell.attribute("t").value();
  if (type == "inlineStr") return string_in(element(cell, "is"));
  const pugi::xml_text stored = element(cell, "v").text();
  std::string text = stored.get();
  if (text.empty()) return text;
  if (type == "b") return text == "0" ? "FALSE" : "TRUE";
  if (type == "s") {
    if (stored.as_ullong() >= shared.size())
      throw InputError("a cell refers to a text that is absent");
    return shared[stored.as_ullong()];
  }
  const std::optional<double> number = parse_number(text);
  if (!(type.empty() || type == "n") || !number) return text;
  if (const std::size_t style = cell.attribute("s").as_uint();
      style < book.is_date.size() && book.is_date[style]) {
    // Excel takes 1900 for a leap year, so its first 60 days lie one further on.
    const double days = book.day_zero + *number + (book.day_zero < -25'000 && *number < 61 ? 1 : 0);
    return format_date(days, *number != std::floor(*number));
  }
  return is_code(text) ? text : spell_cell_number(*number);
}

/// Returns the column of a reference such as AB12, counted from 0, or `next` if there is none.
std::uint32_t column_of_reference(std::string_view reference, std::uint32_t next) {
  std::uint32_t column = 0;
  for (const char c : reference.substr(0, 4)) {
    if (c >= 'A' && c <= 'Z') column = 26 * column + (c - 'A' + 1);
  }
  return column == 0 ? next : column - 1;
}

/// The value of a range such as A2:A9 belongs to each of its rows that has other cells.
void fill_merged_cells(pugi::xml_node worksheet, WorkbookContext& book, Sheet& sheet) {
  const auto row_of = [](const std::string& reference) {
    const std::size_t digits = std::min(reference.find_first_of("0123456789"), reference.size());
    return static_cast<std::uint32_t>(std::clamp<double>(
               parse_number(reference.substr(digits)).value_or(1), 1, kSheetRows)) -
           1;
  };
  for (const pugi::xml_node merge : elements(element(worksheet, "mergeCells"), "mergeCell")) {
    const std::vector<std::string> ends = split(merge.attribute("ref").value(), ':');
    const std::uint32_t column = column_of_reference(ends.front(), 0);
    auto row = sheet.rows.find(row_of(ends.front()));
    if (row == sheet.rows.end()) continue;
    const auto cell =
        std::ranges::find(row->second, column, [](const auto& entry) { return entry.first; });
    if (cell == row->second.end()) continue;
    const std::uint32_t last = row_of(ends.back());
    for (++row; row != sheet.rows.end() && row->first <= last; ++row) {
      book.spend(cell->second);
      auto& cells = row->second;
      const auto place =
          std::ranges::find_if(cells, [&](const auto& c) { return c.first >= column; });
      if (place == cells.end() || place->first != column) cells.insert(place, *cell);
    }
  }
}

void read_cells(pugi::xml_node worksheet, WorkbookContext& book, Sheet& sheet) {
  std::uint32_t number = 0;  // of the row, counted from 1
  for (const pugi::xml_node row : elements(element(worksheet, "sheetData"), "row")) {
    number = row.attribute("r").as_uint(number + 1);
    std::uint32_t next = 0;
    for (const pugi::xml_node cell : elements(row, "c")) {
      const std::uint32_t column = column_of_reference(cell.attribute("r").value(), next);
      next = column + 1;
      if (number < 1 || number > kSheetRows || column >= kSheetColumns)
        throw InputError("a cell lies outside the sheet");
      std::string text = value_of_cell(cell, book);
      book.spend(text);
      const bool gives_text = std::string_view(cell.attribute("t").value()) == "str";
      if (text.empty() && !gives_text && !element(cell, "f").empty()) ++sheet.unsaved_formulas;
      if (!trim(text).empty()) sheet.rows[number - 1].emplace_back(column, std::move(text));
    }
  }
  if (book.fills_merges) fill_merged_cells(worksheet, book, sheet);
}

}  // namespace

std::vector<Sheet> parse_xlsx(const WorkbookParts& parts, bool reads_formats) {
  const pugi::xml_document workbook = parse_part(parts, "xl/workbook.xml");
  const pugi::xml_document links = parse_part(parts, "xl/_rels/workbook.xml.rels");
  std::map<std::string, std::string> targets;
  WorkbookContext book;
  book.fills_merges = reads_formats;
  for (const auto& [name, bytes] : parts) book.bytes_left += 2 * bytes.size();
  if (element(workbook.document_element(), "workbookPr").attribute("date1904").as_bool())
    book.day_zero = -24'107;
  if (reads_formats && parts.contains("xl/styles.xml"))
    book.is_date = date_styles(parse_part(parts, "xl/styles.xml").document_element());
  std::vector<std::string>& shared = book.strings;
  for (const pugi::xml_node link : elements(links.document_element(), "Relationship")) {
    const std::string target = link.attribute("Target").value();
    const std::string& name = targets[link.attribute("Id").value()] =
        target.starts_with('/') ? target.substr(1) : "xl/" + target;
    if (!std::string_view(link.attribute("Type").value()).ends_with("/sharedStrings") ||
        !shared.empty())
      continue;
    const pugi::xml_document strings = parse_part(parts, name);
    for (const pugi::xml_node item : elements(strings.document_element(), "si"))
      shared.push_back(string_in(item));
  }
  std::vector<Sheet> sheets;
  for (const pugi::xml_node entry :
       elements(element(workbook.document_element(), "sheets"), "sheet")) {
    const std::string_view state = entry.attribute("state").as_string("visible");
    Sheet& sheet = sheets.emplace_back(Sheet{entry.attribute("name").value(), state != "visible"});
    const pugi::xml_attribute id = entry.find_attribute(
        [](pugi::xml_attribute attribute) { return without_prefix(attribute.name()) == "id"; });
    read_cells(parse_part(parts, targets[id.value()]).document_element(), book, sheet);
  }
  return sheets;
}

}  // namespace causalgan
