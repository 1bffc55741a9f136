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

/// Splits at `separator` and trims each part.
std::vector<std::string> split(std::string_view text, char separator);

/// Parses a number with a decimal point or a decimal comma. Returns nothing unless the whole of
/// `text` is one finite number.
std::optional<double> parse_number(std::string_view text);

/// Returns the candidate at the smallest edit distance from `name`, ignoring case, or an empty
/// string if there are no candidates.
std::string nearest_name(std::string_view name, std::span<const std::string> candidates);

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

/// Quotes a CSV field if it holds a separator, a quote or a line end.
std::string csv_field(std::string_view text);

}  // namespace causalgan
