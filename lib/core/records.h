#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace causalgan {

/// Splits text into records of trimmed fields, with RFC 4180's quoting. It passes over blank
/// records. As a separator, ' ' stands for any run of spaces and tabs.
class RecordReader {
 public:
  /// `source` names the text in messages. Both must outlive this.
  RecordReader(std::string_view text, char separator, std::string_view source)
      : text_(text), source_(source), separator_(separator) {}

  /// False at the end. Throws InputError for a stray quote, or a record that is far too long.
  bool next();

  std::span<const std::string> fields() const { return {fields_.data(), count_}; }
  /// Where the record starts, from 1.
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
  std::vector<std::string> fields_;  // reused between records; the first count_ are current
  std::size_t count_ = 0;
};

}  // namespace causalgan
