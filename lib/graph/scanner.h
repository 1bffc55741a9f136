#pragma once

#include <string>
#include <string_view>

namespace causalgan {

/// Walks through a graph's text. Every method but `rest` and `take` first skips spaces and
/// comments: # and // to the end of the line, and /* */.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  /// Returns the next character without consuming it, or '\0' at the end of the text.
  char peek();
  bool at_end() { return peek() == '\0'; }
  /// Whether a line ends between the last token and the next character.
  bool at_line_start();
  bool accept(std::string_view token);
  void expect(std::string_view token);

  bool at_quote() { return peek() == '"' || peek() == '\''; }
  /// Reads a quoted text, or else a run of characters up to a space or any of `stops`. If there is
  /// neither, it throws InputError, saying that `what` was expected.
  std::string word(std::string_view stops, std::string_view what);
  /// Skips from an opening bracket past the one that closes it.
  void skip_block(char open, char close);

  std::string_view rest() const { return text_.substr(at_); }
  std::string_view take(std::size_t count);

  /// Throws InputError if `depth` levels of brackets exceed the limit on nesting.
  void require_nesting(int depth);
  /// Throws InputError with the line's number, what was `expected`, and the text that was found.
  [[noreturn]] void fail(std::string_view expected);

 private:
  void skip_blanks();
  std::string quoted();

  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t taken_until_ = 0;  // the end of the last token
};

}  // namespace causalgan
