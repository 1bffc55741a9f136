#include "causalgan/data/sources/name_pattern.h"

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/image.h"
#include "causalgan/data/tables/table_builder.h"

namespace causalgan {

NamePattern::NamePattern(std::string_view pattern) {
  const auto refuse = [&](std::string_view reason) {
    throw InputError(
        R"(--labels-from-names: "{:.80}" {}. A pattern looks like '{{age}}_{{sex}}_*'.)", pattern,
        reason);
  };
  if (pattern.size() > kLongestName) refuse("is too long");
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const char step = pattern[i];
    const bool follows_open_text = steps_.ends_with('{') || steps_.ends_with('*');
    if (follows_open_text && (step == '{' || step == '*'))
      refuse("has two fields with nothing between them");
    steps_ += step;
    if (step != '{' && step != '}') continue;
    const std::size_t close = pattern.find_first_of("{}", i + 1);
    if (step == '}' || close == std::string_view::npos || pattern[close] == '{')
      refuse("has a stray brace");
    const std::string field(trim(pattern.substr(i + 1, close - i - 1)));
    if (field.empty() || unused_name(field, fields_) != field)
      refuse("needs a different name in each pair of braces");
    fields_.push_back(field);
    i = close;
  }
  if (fields_.empty()) refuse("has no field in braces");
}

std::optional<std::vector<std::string>> NamePattern::match_whole(std::string_view name) const {
  const auto may_take = [&](char step, std::size_t i) {
    return i < name.size() && (step == '#' ? name[i] >= '0' && name[i] <= '9' : name[i] != '/');
  };
  // fits[s][i] says whether the steps from s on match the name from i on.
  std::vector fits(steps_.size() + 1, std::vector<bool>(name.size() + 2));
  fits.back()[name.size()] = true;
  for (std::size_t s = steps_.size(); s-- > 0;) {
    const char step = steps_[s];
    for (std::size_t i = name.size() + 1; i-- > 0;) {
      if (step == '{' || step == '*') {
        fits[s][i] = fits[s + 1][i] || (may_take(step, i) && fits[s][i + 1]);
      } else if (step == '#') {
        fits[s][i] = may_take(step, i) && (fits[s + 1][i + 1] || fits[s][i + 1]);
      } else {
        fits[s][i] = i < name.size() && name[i] == step && fits[s + 1][i + 1];
      }
    }
  }
  if (!fits[0][0]) return std::nullopt;
  std::vector<std::string> values;
  for (std::size_t s = 0, i = 0; s < steps_.size(); ++s) {
    const std::size_t start = i;
    if (steps_[s] != '{' && steps_[s] != '*') ++i;
    // A # takes all the digits that it can, and the others as little as they can.
    while (steps_[s] == '#' ? fits[s][i] : !fits[s + 1][i]) ++i;
    if (steps_[s] == '{') values.emplace_back(trim(name.substr(start, i - start)));
  }
  return values;
}

std::optional<std::vector<std::string>> NamePattern::match(std::string_view path) const {
  std::size_t start = path.size();
  for (auto slashes = std::ranges::count(steps_, '/'); start > 0; --start) {
    if (path[start - 1] == '/' && slashes-- == 0) break;
  }
  const std::string_view name = path.substr(start);
  if (name.size() > kLongestName) return std::nullopt;
  if (is_image_name(name)) {
    if (auto values = match_whole(name.substr(0, name.rfind('.')))) return values;
  }
  return match_whole(name);
}

bool add_name_columns(Table& table, const Column& names, const NamePattern& pattern) {
  std::vector values(pattern.fields().size(), std::vector<std::string>(names.spellings.size()));
  std::vector<std::string> unmatched;
  for (std::size_t i = 0; i < names.spellings.size(); ++i) {
    std::string path = names.spellings[i];
    std::ranges::replace(path, '\\', '/');
    const auto found = pattern.match(path);
    if (!found) unmatched.push_back(path);
    for (std::size_t f = 0; found && f < values.size(); ++f) values[f][i] = (*found)[f];
  }
  if (unmatched.size() == names.spellings.size()) return false;
  if (!unmatched.empty()) {
    log_warning("--labels-from-names does not match {}, whose labels are therefore missing: {}",
                count_of(std::ssize(unmatched), "name"), list_some(unmatched, 5));
  }
  for (std::size_t f = 0; f < values.size(); ++f) {
    Column column = respelled(names, values[f]);
    column.name = pattern.fields()[f];
    if (table.has_column(column.name))
      throw InputError(R"(--labels-from-names: {} has a column "{}" already)", table.source(),
                       column.name);
    table.put(std::move(column));
  }
  return true;
}

}  // namespace causalgan
