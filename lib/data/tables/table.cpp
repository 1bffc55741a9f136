#include "causalgan/data/tables/table.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <numeric>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/files.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

/// Returns `fields` without the empty fields at the end.
std::span<const std::string> filled_part(std::span<const std::string> fields) {
  while (!fields.empty() && fields.back().empty()) fields = fields.first(fields.size() - 1);
  return fields;
}

/// Whether a line that follows a line break within a cell has the separators of a whole row. Two
/// stray quotes in different rows look like that, and would swallow the rows between them.
bool may_hide_rows(std::span<const std::string> fields, char separator, std::size_t width) {
  bool is_continued = false;
  std::size_t count = 0;  // of the fields on the current line
  for (const std::string& field : fields) {
    ++count;
    for (const char c : field) {
      if (c == separator) ++count;
      if (c != '\n' && c != '\r') continue;
      if (is_continued && count >= width) return true;
      is_continued = true;
      count = 1;
    }
  }
  return is_continued && count >= width;
}

/// Appends cells to a column. It knows the spellings by their indices, so it holds no copy of them.
class ColumnFiller {
 public:
  explicit ColumnFiller(Column& column) : column_(column), known_(0, {&column}, {&column}) {}

  void add(const std::string& cell, std::int64_t line) {
    column_.spellings.push_back(cell);
    const auto [index, is_new] = known_.insert(column_.spellings.size() - 1);
    column_.cells.push_back(*index);
    is_new ? column_.first_line.push_back(line) : column_.spellings.pop_back();
  }

 private:
  /// It is both the hash and the equality of indices.
  struct BySpelling {
    const Column* column;

    std::size_t operator()(std::uint32_t i) const {
      return std::hash<std::string>()(column->spellings[i]);
    }
    bool operator()(std::uint32_t i, std::uint32_t j) const {
      return column->spellings[i] == column->spellings[j];
    }
  };

  Column& column_;
  boost::unordered_flat_set<std::uint32_t, BySpelling, BySpelling> known_;
};

}  // namespace

bool is_missing(const std::string& cell) {
  if (cell.size() > 4) return false;
  return cell.empty() || cell == "NA" || cell == "N/A" || cell == "n/a" || cell == "#N/A" ||
         cell == "<NA>" || cell == "NULL" || cell == "?" || to_lower(cell) == "nan";
}

bool Column::is_gap(const std::string& text) const {
  return is_missing(text) && std::ranges::find(levels, text) == levels.end();
}

Column Column::select(std::span<const std::int64_t> rows) const {
  constexpr auto kUnseen = ~std::uint32_t{0};
  Column part{name, {}, {}, {}, levels, has_dates};
  part.cells.reserve(rows.size());
  std::vector<std::uint32_t> renumbered(spellings.size(), kUnseen);
  for (const std::int64_t row : rows) {
    std::uint32_t& number = renumbered[cells[row]];
    if (number == kUnseen) {
      number = part.spellings.size();
      part.spellings.push_back(cell(row));
      part.first_line.push_back(first_line[cells[row]]);
    }
    part.cells.push_back(number);
  }
  return part;
}

void Column::append(std::string text, std::int64_t rows) {
  cells.insert(cells.end(), rows, spellings.size());
  spellings.push_back(std::move(text));
  first_line.push_back(0);
}

Table::Table(std::string text, std::string source, std::span<const std::string> expected,
             Reading reading)
    : text_(std::move(text)),
      source_(std::move(source)),
      reading_(reading),
      shape_(reading == Reading::together ? detect_shape(text_, expected)
                                          : shape_from_header(text_, expected)) {
  RecordReader reader = reader_at_header();
  header_.assign(reader.fields().begin(), reader.fields().end());
  if (shape_.title_records > (shape_.stated_rows < 0 ? 0U : 1U)) {
    log_info("{}: the header is on line {}; what stands above it is ignored", source_,
             reader.line());
  }
  if (!reader.next()) throw InputError("{} has a header but 0 rows", source_);
  first_row_.assign(reader.fields().begin(), reader.fields().end());
  if (shape_.separator == ' ' && first_row_.size() == header_.size() + 1) {
    header_.insert(header_.begin(), "file_name");
  }
  for (std::size_t i = 0; i < header_.size(); ++i) places_.emplace(fold_name(header_[i]), i);
  text_fields_ = header_.size();
}

Table::Table(std::vector<Column> columns, std::vector<std::int64_t> lines, std::string source,
             Reading reading)
    : source_(std::move(source)), reading_(reading), lines_(std::move(lines)) {
  for (Column& column : columns) put(std::move(column));
}

void Table::put(Column column) {
  const std::vector<std::size_t> found = places_of(column.name);
  const std::size_t place = found.empty() ? header_.size() : found.front();
  for (std::size_t copy = 1; copy < found.size(); ++copy) put_[found[copy]] = column;
  if (found.empty()) places_.emplace(fold_name(header_.emplace_back(column.name)), place);
  first_row_.resize(header_.size());
  first_row_[place] = column.cell(0);
  column.name = header_[place];
  put_[place] = std::move(column);
}

void Table::drop_rows(std::span<const std::int64_t> rows) {
  const std::vector<std::int64_t> all = lines();
  std::vector<std::int64_t> kept;
  lines_.clear();
  for (std::int64_t row = 0; row < std::ssize(all); ++row) {
    const bool is_dropped = std::ranges::binary_search(rows, row);
    (is_dropped ? dropped_lines_ : lines_).push_back(all[row]);
    if (!is_dropped) kept.push_back(row);
  }
  std::ranges::sort(dropped_lines_);
  for (auto& [place, column] : put_) column = column.select(kept);
  if (rows.empty() || rows.front() > 0) return;
  std::vector<std::size_t> places(header_.size());
  std::iota(places.begin(), places.end(), 0);
  first_row_.clear();
  for (const Column& column : read_places(places)) first_row_.push_back(column.cell(0));
}

Table Table::from_file(const fs::path& path, std::span<const std::string> expected,
                       Reading reading) {
  return {decode_text(read_file(path), path.string()), path.string(), expected, reading};
}

RecordReader Table::reader_at_header() const {
  RecordReader reader(text_, shape_.separator, source_);
  for (std::size_t i = 0; i <= shape_.title_records; ++i) {
    if (!reader.next()) throw InputError("{} is empty: it has no header and 0 rows", source_);
  }
  return reader;
}

std::vector<std::size_t> Table::places_of(const std::string& name) const {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> in_any_case;
  const auto [first, last] = places_.equal_range(fold_name(name));
  for (auto entry = first; entry != last; ++entry) {
    (header_[entry->second] == name ? exact : in_any_case).push_back(entry->second);
  }
  return exact.empty() ? in_any_case : exact;
}

void Table::for_each_row(const std::function<void(const RecordReader&)>& use) const {
  RecordReader reader = reader_at_header();
  const std::vector<std::string> spelled(reader.fields().begin(), reader.fields().end());
  const std::size_t width = filled_part(std::span(header_).first(text_fields_)).size();
  // Under a header of numbers, an equal row is data.
  const bool may_repeat = width > 1 && !std::ranges::all_of(spelled, [](const std::string& name) {
                            return parse_number(name).has_value();
                          });
  while (reader.next()) {
    if (std::ranges::binary_search(dropped_lines_, reader.line())) continue;
    const std::span<const std::string> fields = reader.fields();
    // In a row with too many or too few fields, values may have moved to other columns, so the row
    // is refused.
    if (fields.size() < width || filled_part(fields).size() > text_fields_) {
      throw InputError("{}, line {}: found {}, but the header has {}", source_, reader.line(),
                       count_of(std::ssize(fields), "field"), text_fields_);
    }
    if (reading_ == Reading::each_row_alone && may_hide_rows(fields, shape_.separator, width)) {
      throw InputError(
          "{}, line {}: a quoted cell runs on over lines that look like rows. Remove its line "
          "breaks, or the stray quote.",
          source_, reader.line());
    }
    // A repeat of the header is skipped. It appears where several files were joined.
    if (may_repeat && std::ranges::equal(fields, spelled)) continue;
    use(reader);
  }
}

std::vector<std::int64_t> Table::lines() const {
  if (text_fields_ == 0) return lines_;
  std::vector<std::int64_t> starts;
  for_each_row([&](const RecordReader& reader) { starts.push_back(reader.line()); });
  return starts;
}

std::vector<Column> Table::read(std::span<const std::string> names) const {
  std::vector<std::size_t> places;
  for (const std::string& name : names) {
    const std::vector<std::size_t> found = places_of(name);
    const auto agree = [](const std::vector<Column>& copies) {
      return std::ranges::all_of(copies, [&](const Column& copy) {
        return copy.spellings == copies.front().spellings && copy.cells == copies.front().cells;
      });
    };
    if (found.empty() || (found.size() > 1 && !agree(read_places(found)))) {
      throw InputError(R"({} has {} named "{}"; expected one{})", source_,
                       count_of(std::ssize(found), "column"), name,
                       found.empty() ? "" : ", or equal ones");
    }
    places.push_back(found.front());
  }
  std::vector<Column> columns = read_places(places);
  for (std::size_t c = 0; c < columns.size(); ++c) columns[c].name = names[c];
  return columns;
}

std::vector<Column> Table::read_all_but(std::span<const std::string> names) const {
  std::vector<std::size_t> places(filled_part(header_).size());
  std::iota(places.begin(), places.end(), 0);
  for (const std::string& name : names) {
    for (const std::size_t place : places_of(name)) std::erase(places, place);
  }
  return read_places(places);
}

std::vector<Column> Table::read_places(const std::vector<std::size_t>& places) const {
  std::vector<Column> columns(places.size());
  for (std::size_t c = 0; c < columns.size(); ++c) columns[c].name = header_[places[c]];
  std::vector<ColumnFiller> fillers(columns.begin(), columns.end());
  const std::string none;
  std::vector<std::size_t> in_text;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (const auto found = put_.find(places[c]); found != put_.end()) {
      columns[c] = found->second;
    } else {
      in_text.push_back(c);
    }
  }
  if (in_text.empty()) return columns;
  for_each_row([&](const RecordReader& reader) {
    const std::span<const std::string> fields = reader.fields();
    for (const std::size_t c : in_text)
      fillers[c].add(places[c] < fields.size() ? fields[places[c]] : none, reader.line());
  });
  if (columns[in_text.front()].cells.empty()) {
    throw InputError("{} has a header but 0 rows", source_);
  }
  return columns;
}

}  // namespace causalgan
