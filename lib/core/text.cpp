#include "causalgan/core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <utility>

namespace causalgan {
namespace {

/// Counts the letters to insert, delete or replace, and the neighbours to swap.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

/// Only the start of a name is compared, so that an absurdly long name takes little time.
std::string comparable(std::string_view name) {
  return to_lower(name.substr(0, 100));
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreak = "\u00a0";
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && (blank(text.front()) || text.starts_with(kNoBreak))) {
    text.remove_prefix(blank(text.front()) ? 1 : kNoBreak.size());
  }
  while (!text.empty() && (blank(text.back()) || text.ends_with(kNoBreak))) {
    text.remove_suffix(blank(text.back()) ? 1 : kNoBreak.size());
  }
  return text;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool has_ending(std::string_view name, std::initializer_list<std::string_view> endings) {
  const std::string lower = to_lower(name);
  return std::ranges::any_of(endings, [&](std::string_view end) { return lower.ends_with(end); });
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (true) {
    const std::size_t end = text.find(separator);
    parts.emplace_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string digits(text);
  if (constexpr std::string_view kMinus = "\u2212"; text.starts_with(kMinus)) {
    digits.replace(0, kMinus.size(), "-");
  }
  std::ranges::replace(digits, ',', '.');
  double value = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

bool is_code(std::string_view text) {
  return text.size() > 1 && (text.front() == '0' || text.size() > 15) &&
         text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string nearest_name(std::string_view name, std::span<const std::string> candidates) {
  if (candidates.empty()) return "";
  const std::string wanted = comparable(name);
  return *std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    return edit_distance(wanted, comparable(candidate));
  });
}

std::string suggest_name(std::string_view name, std::span<const std::string> candidates,
                         std::string_view plural, std::string_view dashes) {
  const auto shown = [&](const std::string& text) { return fmt::format("{}{:.80}", dashes, text); };
  const std::string wanted = comparable(name);
  std::string meant = nearest_name(name, candidates);
  if (3 * edit_distance(wanted, comparable(meant)) > wanted.size()) {
    // A name may also be a part of the right one, as "age" is of "Patient Age".
    const auto whole = std::ranges::find_if(candidates, [&](const std::string& candidate) {
      return wanted.size() >= 3 && comparable(candidate).find(wanted) != std::string::npos;
    });
    meant = whole == candidates.end() ? "" : *whole;
  }
  if (!meant.empty())
    return fmt::format("Did you mean {1}{0}{1}?", shown(meant), dashes.empty() ? "\"" : "");
  std::vector<std::string> names;
  std::ranges::transform(candidates, std::back_inserter(names), shown);
  return fmt::format("The {} are: {}.", plural, list_some(names, 20));
}

std::string list_some(std::span<const std::string> items, std::size_t most) {
  if (items.size() <= most) return fmt::format("{}", fmt::join(items, ", "));
  return fmt::format("{} and {} more", fmt::join(items.first(most), ", "), items.size() - most);
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string format_duration(double seconds) {
  if (seconds < 59.95) return fmt::format("{:.1f} s", seconds);
  const std::int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole % 3600 / 60);
}

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1000) return count_of(static_cast<std::int64_t>(bytes), "byte");
  double size = static_cast<double>(bytes) / 1000;
  std::string_view units = "kMGT";
  for (; size >= 999.95 && units.size() > 1; units.remove_prefix(1)) size /= 1000;
  return fmt::format("{:.1f} {}B", size, units.front());
}

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+=./:,").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    escaped += c == '&'   ? "&amp;"
               : c == '<' ? "&lt;"
               : c == '>' ? "&gt;"
               : c == '"' ? "&quot;"
                          : std::string(1, c >= 0 && c < ' ' ? ' ' : c);
  }
  return escaped;
}

bool resembles_formula(std::string_view text) {
  text = trim(text.substr(std::min(text.find_first_not_of('\''), text.size())));
  if (text.starts_with('=') || text.starts_with('@')) return true;
  // Signs alone, such as the levels "+" and "-", compute nothing.
  return (text.starts_with('+') || text.starts_with('-')) && !parse_number(text) &&
         text.find_first_not_of("+-/") != std::string_view::npos;
}

std::string csv_field(std::string_view text) {
  const std::string guard = resembles_formula(text) ? "'" : "";
  if (text.find_first_of(",;\t\"\r\n") == std::string_view::npos) return guard + std::string(text);
  std::string quoted = '"' + guard;
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace causalgan
