#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace causalgan {

/// Splits text into records of trimmed fields, with RFC 4180's quoting, and skips blank records.
/// The separator ' ' stands for any run of spaces and tabs. The apostrophe with which `csv_field`
/// guards a formula is removed.
class RecordReader {
 public:
  /// `source` names the text in messages. Both `text` and `source` must outlive the reader.
  RecordReader(std::string_view text, char separator, std::string_view source)
      : text_(text), source_(source), separator_(separator) {}

  /// Reads the next record, or returns false at the end of the text. Throws InputError for a stray
  /// quote, or for a record that is far too long.
  bool next();

  std::span<const std::string> fields() const { return {fields_.data(), count_}; }
  /// The line on which the current record starts, counting from 1.
  std::int64_t line() const { return line_; }

 private:
  char peek() const { return at_ < text_.size() ? text_[at_] : '\n'; }
  bool at_line_end() const { return peek() == '\n' || peek() == '\r'; }
  bool at_separator() const {
    return peek() == separator_ || (separator_ == ' ' && peek() == '\t');
  }
  void read_record();
  void read_field(std::string& field);
  void read_quoted(std::string& field);

  std::string_view text_;
  std::string_view source_;
  char separator_;
  std::size_t at_ = 0;
  std::int64_t line_ = 0;
  std::int64_t next_line_ = 1;
  // The strings are reused from record to record, and only the first count_ are current.
  std::vector<std::string> fields_;
  std::size_t count_ = 0;
};

}  // namespace causalgan
