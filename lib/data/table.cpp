#include "data/table.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/error.h"
#include "core/log.h"
#include "core/text.h"

namespace causalgan {
namespace {

/// Splits text into records of trimmed fields, with RFC 4180's quoting. It passes over blank
/// records. As a separator, ' ' stands for any run of spaces and tabs.
class RecordReader {
 public:
  RecordReader(std::string_view text, char separator, std::string_view source)
      : text_(text), source_(source), separator_(separator) {}

  bool next() {
    while (at_ < text_.size()) {
      line_ = next_line_;
      read_record();
      if (std::ranges::any_of(fields(), [](const auto& field) { return !field.empty(); })) {
        return true;
      }
    }
    return false;
  }

  std::span<const std::string> fields() const { return {fields_.data(), count_}; }
  std::int64_t line() const { return line_; }

 private:
  char peek() const { return at_ < text_.size() ? text_[at_] : '\n'; }
  bool at_line_end() const { return peek() == '\n' || peek() == '\r'; }
  bool at_separator() const {
    return peek() == separator_ || (separator_ == ' ' && peek() == '\t');
  }

  void skip_padding() {
    while (peek() == ' ' || (peek() == '\t' && separator_ != '\t')) ++at_;
  }

  void read_record() {
    for (count_ = 0;; ++at_) {
      skip_padding();
      if (separator_ == ' ' && at_line_end()) break;
      if (count_ == fields_.size()) fields_.emplace_back();
      read_field(fields_[count_++]);
      if (at_line_end()) break;
    }
    at_ += text_.substr(at_).starts_with("\r\n") ? 2 : 1;
    ++next_line_;
  }

  void read_field(std::string& field) {
    field.clear();
    if (peek() == '"') read_quoted(field);
    const std::size_t start = at_;
    while (!at_line_end() && !at_separator()) ++at_;
    field += trim(text_.substr(start, at_ - start));
  }

  void read_quoted(std::string& field) {
    while (true) {
      const std::size_t close = text_.find('"', ++at_);
      if (close == std::string_view::npos) {
        throw InputError("{}, line {}: a quote opens and never closes", source_, line_);
      }
      field += text_.substr(at_, close - at_);
      at_ = close + 1;
      if (peek() != '"') break;
      field += '"';
    }
    next_line_ += std::ranges::count(field, '\n');
    field = std::string(trim(field));
  }

  std::string_view text_;
  std::string_view source_;
  char separator_;
  std::size_t at_ = 0;
  std::int64_t line_ = 0;
  std::int64_t next_line_ = 1;
  std::vector<std::string> fields_;  // reused between records; the first count_ are current
  std::size_t count_ = 0;
};

/// The separator that splits both the header and the first row into the most fields. A space is
/// the last resort, as names often hold one.
char detect_separator(std::string_view text, bool has_count_line, std::string_view source) {
  const auto fields_in_record = [&](char separator, int record) -> std::size_t {
    RecordReader reader(text, separator, source);
    for (int i = has_count_line ? -1 : 0; i <= record; ++i) {
      if (!reader.next()) return 0;
    }
    return reader.fields().size();
  };
  const char best = std::ranges::max(std::string_view("\t;,"), {}, [&](char separator) {
    const std::size_t header = fields_in_record(separator, 0);
    return std::pair(std::min(header, fields_in_record(separator, 1)), header);
  });
  if (fields_in_record(best, 0) > 1) return best;
  const bool spaced =
      has_count_line || (fields_in_record(' ', 0) > 1 && fields_in_record(' ', 1) > 1);
  return spaced ? ' ' : '\t';  // a single column
}

/// The whole number that stands alone on the first line, or -1.
std::int64_t count_line(std::string_view text) {
  text = trim(text);
  const std::string_view line = trim(text.substr(0, text.find_first_of("\r\n")));
  const bool digits = line.find_first_not_of("0123456789") == std::string_view::npos;
  return digits && !line.empty() && line.size() < 16 ? std::stoll(std::string(line)) : -1;
}

}  // namespace

Table::Table(std::string text, std::string source)
    : text_(std::move(text)), source_(std::move(source)), stated_rows_(count_line(text_)) {
  separator_ = detect_separator(text_, stated_rows_ >= 0, source_);
  RecordReader reader(text_, separator_, source_);
  if (stated_rows_ >= 0) reader.next();
  if (!reader.next()) throw InputError("{} is empty: it has no header and 0 rows", source_);
  header_.assign(reader.fields().begin(), reader.fields().end());
  if (!reader.next()) throw InputError("{} has a header but 0 rows to train on", source_);
  first_row_.assign(reader.fields().begin(), reader.fields().end());
  if (separator_ == ' ' && first_row_.size() == header_.size() + 1) {
    header_.insert(header_.begin(), "file_name");
  }
}

std::vector<Column> Table::read(std::span<const std::string> names) const {
  std::vector<Column> columns;
  std::vector<std::size_t> places;
  for (const std::string& name : names) {
    if (const auto count = std::ranges::count(header_, name); count != 1) {
      throw InputError(R"({} has {} named "{}"; expected one)", source_, count_of(count, "column"),
                       name);
    }
    places.push_back(std::ranges::find(header_, name) - header_.begin());
    columns.emplace_back().name = name;
  }

  RecordReader reader(text_, separator_, source_);
  if (stated_rows_ >= 0) reader.next();
  reader.next();  // the header
  std::vector<std::unordered_map<std::string, std::uint32_t>> known(names.size());
  std::int64_t rows = 0;
  for (; reader.next(); ++rows) {
    if (reader.fields().size() != header_.size()) {
      throw InputError("{}, line {}: found {}, but the header has {}", source_, reader.line(),
                       count_of(std::ssize(reader.fields()), "field"), header_.size());
    }
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const std::string& cell = reader.fields()[places[c]];
      const auto [entry, is_new] = known[c].try_emplace(cell, columns[c].spellings.size());
      if (is_new) {
        columns[c].spellings.push_back(cell);
        columns[c].first_line.push_back(reader.line());
      }
      columns[c].cells.push_back(entry->second);
    }
  }
  if (stated_rows_ >= 0 && stated_rows_ != rows) {
    log_warning("{} announces {} on its first line but has {}. Was it cut short?", source_,
                count_of(stated_rows_, "row"), rows);
  }
  return columns;
}

}  // namespace causalgan
