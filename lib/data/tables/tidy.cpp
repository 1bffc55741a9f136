#include "causalgan/data/tables/tidy.h"

#include <algorithm>
#include <map>

#include "causalgan/causalgan.h"
#include "causalgan/core/dates.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/infer.h"
#include "causalgan/data/tables/table_builder.h"

namespace causalgan {
namespace {

using Texts = std::vector<std::string>;

/// These mark a missing value even among words, where "-" and "none" may well be levels.
bool is_never_a_level(const std::string& text) {
  if (text.size() > 14) return false;
  const bool is_error =
      text.size() > 3 && text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'));
  return is_error || is_missing(text) || text == "." || text == "NaT" || to_lower(text) == "null";
}

std::string place_of(const Column& column, std::size_t spelling, const std::string& source) {
  return fmt::format(R"({}, line {}: column "{}")", source, column.first_line[spelling],
                     column.name);
}

bool is_date_in_some_order(const std::string& text) {
  return parse_date(text, DateOrder::day_first) || parse_date(text, DateOrder::month_first);
}

void empty_gap_marks(Column& column, const Declaration& declared, Reading reading) {
  const auto is_mark = [&](const std::string& text) {
    return is_gap_mark(text) && !is_missing(text);
  };
  if (std::ranges::none_of(column.spellings, is_mark)) return;
  Column rest;
  std::ranges::copy_if(column.spellings, std::back_inserter(rest.spellings),
                       std::not_fn(is_gap_mark));
  const auto is_amount = [](const std::string& text) {
    return parse_number(text) || is_date_in_some_order(text);
  };
  // Beside a few codes, as in "none, 1, 2", a word is a level too.
  const bool has_no_words =
      declared.kind || reading == Reading::each_row_alone
          ? declared.kind != NodeKind::categorical || !declared.levels.empty()
          : !rest.spellings.empty() &&
                (is_spelled_binary(rest) ||
                 (rest.spellings.size() > 5 && std::ranges::all_of(rest.spellings, is_amount)));
  Texts spellings = column.spellings;
  for (std::string& text : spellings) {
    const auto is_it = [&](const std::string& level) { return twin_key(level) == twin_key(text); };
    if (is_mark(text) && (has_no_words || is_never_a_level(text)) &&
        std::ranges::none_of(declared.levels, is_it))
      text.clear();
  }
  column = respelled(column, spellings);
}

/// The days of each spelling, or nothing unless all are dates or missing.
std::optional<Texts> as_days(const Column& column, DateOrder order) {
  Texts days;
  for (const std::string& text : column.spellings) {
    const std::optional<double> date = parse_date(text, order);
    if (!date && !is_missing(text)) return std::nullopt;
    days.push_back(date ? fmt::to_string(*date) : text);
  }
  return days;
}

void read_dates(Column& column, const Declaration& declared, Reading reading,
                const std::string& source) {
  const bool is_declared = declared.traits && declared.traits->is_date;
  // A few dates, as of a survey's waves, stay levels. So do all that a declaration calls numbers.
  if (column.has_dates || reading == Reading::each_row_alone ||
      (!is_declared && (declared.range || declared.traits)) ||
      (declared.kind ? declared.kind != NodeKind::continuous
                     : column.spellings.size() <= kMostIntegerLevels))
    return;
  const std::optional<Texts> day_first = as_days(column, DateOrder::day_first);
  const std::optional<Texts> month_first = as_days(column, DateOrder::month_first);
  if (day_first && month_first && day_first != month_first) {
    const std::size_t i = std::ranges::mismatch(*day_first, *month_first).in1 - day_first->begin();
    throw InputError(
        R"({} has dates such as "{}", in which the day or the month could come first. Write them as 2021-12-31.)",
        place_of(column, i, source), column.spellings[i]);
  }
  if (!day_first && !month_first) {
    const auto dates = std::ranges::count_if(column.spellings, [](const std::string& text) {
      return is_date_in_some_order(text) || lacks_century(text);
    });
    if (!is_declared && 5 * dates < 4 * std::ssize(column.spellings)) return;
    // If each is a date in some order, their orders contradict each other.
    auto found = std::ranges::find_if(column.spellings, [](const std::string& text) {
      return !is_missing(text) && !is_date_in_some_order(text);
    });
    if (found == column.spellings.end()) {
      found = std::ranges::find_if(column.spellings, [](const std::string& text) {
        return !is_missing(text) && !parse_date(text, DateOrder::day_first);
      });
    }
    throw InputError(
        R"({} has "{:.40}", which cannot be read as a date. Write dates as 2021-12-31.)",
        place_of(column, found - column.spellings.begin(), source), *found);
  }
  column = respelled(column, day_first.value_or(month_first.value_or(Texts())));
  column.has_dates = true;
}

/// Whether a number is of the kind that stands for "unknown": -1, -9, 99, 998, 888, -999.9 and
/// such.
bool looks_like_code(double number) {
  if (number == -1 || number == -7 || number == -8 || number == -9) return true;
  if (std::abs(number) < 77) return false;
  std::string digits = fmt::to_string(std::abs(number));
  std::erase(digits, '.');
  const std::size_t other = digits.find_first_not_of(digits.front());
  return digits.front() >= '7' &&
         (other == std::string::npos ||
          (digits.front() == '9' && other + 1 == digits.size() && digits.back() >= '7'));
}

void refuse_sentinels(const Column& column, const Declaration& declared, Reading reading,
                      const std::string& source) {
  if (column.has_dates || !declared.levels.empty() || declared.kind == NodeKind::categorical ||
      (!declared.range && reading == Reading::each_row_alone))
    return;
  std::map<std::size_t, double> codes;
  Range others{HUGE_VAL, -HUGE_VAL};
  std::size_t distinct = 0;
  for (std::size_t i = 0; i < column.spellings.size(); ++i) {
    const std::optional<double> number = parse_number(column.spellings[i]);
    if (!number && !is_missing(column.spellings[i])) return;
    if (!number) continue;
    if (looks_like_code(*number)) {
      codes[i] = *number;
    } else {
      others = {std::min(others.low, *number), std::max(others.high, *number)};
      ++distinct;
    }
  }
  if (declared.range) others = *declared.range;
  for (const auto& [i, code] : codes) {
    const double gap = std::max(others.low - code, code - others.high);
    const double width = others.high - others.low;
    // A small negative code stands out among many values that are all well above 0.
    const bool stands_apart = declared.range ? gap > 0
                              : distinct < 2 ? false
                              : code >= -9 && code < 0
                                  ? others.low >= 0 && gap > std::max(width / 5, 3.0)
                                  : gap > width;
    if (!stands_apart ||
        (!declared.range && std::abs(code) < 900 && std::ranges::count(column.cells, i) < 2))
      continue;
    throw InputError(
        "{} has {}, which looks like a code for a missing value, as the others lie from {} to {}. "
        "If it "
        "is one, pass --map {} and a choice of --missing. If it is a real value, pass --node {}",
        place_of(column, i, source), column.spellings[i], others.low, others.high,
        shell_word(fmt::format("{}:{}=", column.name, column.spellings[i])),
        shell_word(fmt::format("{}:continuous:{},{}", column.name, std::min(others.low, code),
                               std::max(others.high, code))));
  }
}

/// The commonest spelling names each level.
void merge_twins(Column& column, const std::string& source) {
  if (is_spelled_binary(column) ||
      std::ranges::all_of(column.spellings, [](const std::string& text) {
        return is_missing(text) || parse_number(text);
      }))
    return;
  std::vector<std::int64_t> counts(column.spellings.size());
  for (const std::uint32_t cell : column.cells) ++counts[cell];
  std::map<std::string, std::vector<std::size_t>> twins;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (!column.is_gap(column.spellings[i])) twins[twin_key(column.spellings[i])].push_back(i);
  }
  Texts spellings = column.spellings;
  Texts merged;
  for (const auto& [key, members] : twins) {
    const std::string& name = column.spellings[std::ranges::min(
        members, {}, [&](std::size_t i) { return std::pair(-counts[i], column.spellings[i]); })];
    for (const std::size_t i : members) {
      if (spellings[i] == name) continue;
      // In genetics, AA, Aa and aa are three things.
      if (key.size() > 1 && key.size() < 5 && key[0] == key[1]) {
        throw InputError(
            R"({} has "{}" beside "{}". If they are one level, pass --map {}. If not, declare the levels with --node.)",
            place_of(column, i, source), spellings[i], name,
            shell_word(fmt::format("{}:{}={}", column.name, key, name)));
      }
      merged.push_back(
          fmt::format(R"("{:.40}" as "{:.40}")", std::exchange(spellings[i], name), name));
    }
  }
  if (merged.empty()) return;
  log_warning(R"({}: column "{}" counts {}. To keep them apart, declare the levels with --node.)",
              source, column.name, list_some(merged, 5));
  column = respelled(column, spellings);
}

}  // namespace

bool is_gap_mark(const std::string& text) {
  if (text.size() > 14) return false;
  std::string word = to_lower(text);
  std::erase_if(word,
                [](char c) { return c == '.' || c == '/' || c == '-' || c == ' ' || c == '\\'; });
  return is_never_a_level(text) || word.empty() || word == "—" || word == "–" || word == "na" ||
         word == "none" || text == "\\N";
}

void tidy_column(Column& column, const Declaration& declared, Reading reading,
                 const std::string& source) {
  empty_gap_marks(column, declared, reading);
  read_dates(column, declared, reading, source);
  refuse_sentinels(column, declared, reading, source);
  if (reading == Reading::together && declared.levels.empty()) merge_twins(column, source);
}

Declaration declaration_of(const Variable& node) {
  Declaration declared{node.kind, node.levels, std::nullopt, node.traits};
  if (node.is_discrete()) return declared;
  // Its range holds all that training took for real values.
  declared.range = node.range;
  for (const double x : node.traits.outliers)
    declared.range = {std::min(declared.range->low, x), std::max(declared.range->high, x)};
  // Values a little outside of it are new, and no codes.
  const double width = declared.range->high - declared.range->low;
  declared.range = {declared.range->low - width, declared.range->high + width};
  return declared;
}

int decimals_of(const Column& column) {
  constexpr int kMostDecimals = 6;
  int most = 0;
  for (const std::string& text : column.spellings) {
    const double number = parse_number(text).value_or(0);
    const auto is_whole = [](double x) {
      return std::abs(x - std::round(x)) <= 1e-6 * std::min(std::abs(x), 1.0);
    };
    while (std::isfinite(number) && !is_whole(number * std::pow(10.0, most))) {
      if (++most > kMostDecimals) return -1;
    }
  }
  // A few round values show no rounding.
  return column.spellings.size() > kMostIntegerLevels ? most : -1;
}

}  // namespace causalgan
