#include "causalgan/core/records.h"

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"

namespace causalgan {

bool RecordReader::next() {
  while (at_ < text_.size()) {
    line_ = next_line_;
    read_record();
    if (std::ranges::any_of(fields(), [](const auto& field) { return !field.empty(); }))
      return true;
  }
  return false;
}

void RecordReader::read_record() {
  const std::size_t start = at_;
  for (count_ = 0;; ++at_) {
    while (peek() == ' ' || (peek() == '\t' && separator_ != '\t')) ++at_;
    if (separator_ == ' ' && at_line_end()) break;
    if (count_ == fields_.size()) fields_.emplace_back();
    read_field(fields_[count_++]);
    if (at_ - start > kLongestRecord || count_ > kMostColumns) {
      throw InputError("{}, line {} is too long: the limit is {} and {}", source_, line_,
                       format_bytes(kLongestRecord), count_of(kMostColumns, "field"));
    }
    if (at_line_end()) break;
  }
  at_ += text_.substr(at_).starts_with("\r\n") ? 2 : 1;
  ++next_line_;
}

void RecordReader::read_field(std::string& field) {
  field.clear();
  if (peek() == '"') read_quoted(field);
  const std::size_t start = at_;
  while (!at_line_end() && !at_separator()) ++at_;
  const std::string_view rest = trim(text_.substr(start, at_ - start));
  // A quoted field that spans lines must end at its closing quote. Otherwise two stray quotes would
  // swallow the rows between them.
  if (!rest.empty() && field.find_first_of("\r\n") != std::string::npos) {
    throw InputError("{}, line {}: a quote opens and does not close on that line", source_, line_);
  }
  field += rest;
  if (field.starts_with('\'') && resembles_formula(field)) field.erase(0, 1);
}

void RecordReader::read_quoted(std::string& field) {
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
  if (at_line_end() || at_separator()) field = std::string(trim(field));
}

}  // namespace causalgan
