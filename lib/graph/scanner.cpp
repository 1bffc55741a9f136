#include "causalgan/graph/scanner.h"

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/limits.h"

namespace causalgan {

void Scanner::skip_blanks() {
  const auto skip_past = [&](std::size_t found, std::size_t length) {
    at_ = found == std::string_view::npos ? text_.size() : found + length;
  };
  while (at_ < text_.size()) {
    if (std::string_view(" \t\r\n").find(text_[at_]) != std::string_view::npos) {
      ++at_;
    } else if (rest().starts_with("\u00a0")) {
      at_ += 2;
    } else if (text_[at_] == '#' || rest().starts_with("//")) {
      skip_past(text_.find_first_of("\r\n", at_), 1);
    } else if (rest().starts_with("/*")) {
      const std::size_t close = text_.find("*/", at_ + 2);
      // An unclosed comment is not skipped, so that the reader reports it.
      if (close == std::string_view::npos) return;
      at_ = close + 2;
    } else {
      return;
    }
  }
}

char Scanner::peek() {
  skip_blanks();
  return at_ < text_.size() ? text_[at_] : '\0';
}

bool Scanner::at_line_start() {
  skip_blanks();
  return text_.substr(taken_until_, at_ - taken_until_).find_first_of("\r\n") !=
         std::string_view::npos;
}

std::string_view Scanner::take(std::size_t count) {
  const std::string_view taken = text_.substr(at_, count);
  taken_until_ = at_ += taken.size();
  return taken;
}

bool Scanner::accept(std::string_view token) {
  skip_blanks();
  if (!rest().starts_with(token)) return false;
  take(token.size());
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!accept(token)) fail(fmt::format(R"("{}")", token));
}

std::string Scanner::quoted() {
  const std::string_view text = rest();
  std::string content;
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text.front()) {
      take(i + 1);
      return content;
    }
    const bool escapes = text[i] == '\\' && i + 1 < text.size() &&
                         (text[i + 1] == text.front() || text[i + 1] == '\\');
    content += text[escapes ? ++i : i];
  }
  fail("a quote that closes");
}

std::string Scanner::word(std::string_view stops, std::string_view what) {
  if (at_quote()) return quoted();
  const std::size_t length = rest().find_first_of(fmt::format(" \t\r\n{}", stops));
  if (length == 0 || rest().empty()) fail(what);
  return std::string(take(length));
}

void Scanner::skip_block(char open, char close) {
  expect({&open, 1});
  for (int depth = 1; depth > 0;) {
    if (at_end()) fail(fmt::format(R"("{}")", close));
    if (peek() == '"') {
      quoted();
      continue;
    }
    const char c = take(1).front();
    depth += c == open ? 1 : c == close ? -1 : 0;
    require_nesting(depth);
  }
}

void Scanner::require_nesting(int depth) {
  if (depth > kDeepestNesting) fail(fmt::format("at most {} levels of nesting", kDeepestNesting));
}

void Scanner::fail(std::string_view expected) {
  const auto line = 1 + std::ranges::count(text_.substr(0, at_), '\n');
  const std::string_view found = rest().substr(0, rest().find_first_of("\r\n"));
  throw InputError("line {}: expected {}, but found {}", line, expected,
                   rest().empty() ? "the end" : fmt::format(R"("{:.40}")", found));
}

}  // namespace causalgan
