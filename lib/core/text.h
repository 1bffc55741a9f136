#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace causalgan {

/// Removes spaces, no-break spaces, tabs and line ends from both ends of `text`.
std::string_view trim(std::string_view text);

/// Converts ASCII letters to lower case, and leaves all other characters as they are.
std::string to_lower(std::string_view text);

/// Whether `name` ends in one of the lower-case `endings`, in upper or lower case.
bool has_ending(std::string_view name, std::initializer_list<std::string_view> endings);

/// Splits at `separator` and trims each part.
std::vector<std::string> split(std::string_view text, char separator);

/// Parses a number with a decimal point or a decimal comma. Returns nothing unless the whole of
/// `text` is one finite number.
std::optional<double> parse_number(std::string_view text);

/// Whether `text` is digits that a number would not keep: it has a leading zero, as 01 does, or
/// more digits than a double holds.
bool is_code(std::string_view text);

/// Returns the candidate at the smallest edit distance from `name`, ignoring case, or an empty
/// string if there are no candidates.
std::string nearest_name(std::string_view name, std::span<const std::string> candidates);

/// Returns a sentence for a `name` that is not among the `candidates`. It suggests the nearest one
/// if that is near enough to be meant, and otherwise lists some, as in "The columns are: a, b.".
/// `plural` says what the candidates are, and `dashes` goes before each of them.
std::string suggest_name(std::string_view name, std::span<const std::string> candidates,
                         std::string_view plural, std::string_view dashes = "");

/// Joins items as "a, b, c". A list of more than `most` items is cut short, as in "a, b and 7
/// more".
std::string list_some(std::span<const std::string> items, std::size_t most = 12);

/// Formats a count with its noun, as in "1 row" or "202,599 rows".
std::string count_of(std::int64_t count, std::string_view noun);

/// Formats a duration, as in "4.2 s", "3 min 05 s" or "2 h 10 min".
std::string format_duration(double seconds);

/// Formats a size in decimal units, as in "312 bytes", "26.7 MB" or "1.4 GB".
std::string format_bytes(std::uint64_t bytes);

/// Quotes a word for the shell, unless it is safe without quotes.
std::string shell_word(const std::string& word);

/// Escapes `text` for use in XML or HTML, as content or as an attribute in double quotes.
std::string xml_text(std::string_view text);

/// Whether a spreadsheet would take `text` for a formula, once any leading apostrophes are gone.
bool resembles_formula(std::string_view text);

/// Quotes a CSV field if it holds a separator, a quote or a line end. Text that resembles a formula
/// gets an apostrophe before it, which RecordReader takes off again.
std::string csv_field(std::string_view text);

}  // namespace causalgan
