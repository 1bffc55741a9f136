#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace causalgan {

/// Drops spaces, also no-break ones, tabs and line ends.
std::string_view trim(std::string_view text);

/// Lowers ASCII letters only.
std::string to_lower(std::string_view text);

/// Splits at `separator` and trims each part.
std::vector<std::string> split(std::string_view text, char separator);

/// The finite number that all of `text` spells, with a decimal point or a decimal comma.
std::optional<double> parse_number(std::string_view text);

/// The candidate at the smallest edit distance from `name`, ignoring case. Empty if there is none.
std::string nearest_name(std::string_view name, std::span<const std::string> candidates);

/// "a, b, c", or past `most` items, "a, b and 7 more".
std::string list_some(std::span<const std::string> items, std::size_t most = 12);

/// "1 row", "202,599 rows".
std::string count_of(std::int64_t count, std::string_view noun);

/// "4.2 s", "3 min 05 s", "2 h 10 min".
std::string format_duration(double seconds);

/// "312 bytes", "26.7 MB", "1.4 GB".
std::string format_bytes(std::uint64_t bytes);

/// Quotes a word for the shell if it needs that.
std::string shell_word(const std::string& word);

/// As text, or as a quoted attribute, in XML or HTML.
std::string xml_text(std::string_view text);

/// Quotes a CSV field if it needs that.
std::string csv_field(std::string_view text);

}  // namespace causalgan
