#include "causalgan/data/tables/infer.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

/// A column's distinct texts, divided into numbers and words.
struct Spellings {
  std::map<double, std::string> numbers;  ///< maps each number to its first spelling
  std::vector<std::size_t> words;         ///< indices into Column::spellings
  /// Codes such as 01 that equal another spelling as numbers, but are levels of their own.
  std::vector<std::string> twins;

  /// If the column `may_be_continuous`, this stops as soon as it has too many numbers to be else.
  Spellings(const Column& column, bool merges_codes, bool may_be_continuous) {
    for (std::size_t i = 0; i < column.spellings.size(); ++i) {
      if (may_be_continuous && numbers.size() > kMostLevels + words.size()) break;
      if (const auto number = parse_number(column.spellings[i])) {
        const std::string& text = column.spellings[i];
        const auto [first, is_new] = numbers.try_emplace(*number, text);
        if (is_new || merges_codes || !(is_code(text) || is_code(first->second))) continue;
        twins.push_back(is_code(text) ? text : std::exchange(first->second, text));
      } else {
        words.push_back(i);
      }
    }
  }
};

NodeKind infer_kind(const Column& column, const Spellings& spellings) {
  if (spellings.twins.empty() && is_spelled_binary(column)) return NodeKind::binary;
  // A column of many numbers and a few words holds measurements with typos. Treating it as
  // continuous makes the parser report those words.
  if (spellings.numbers.size() > std::max(kMostIntegerLevels, spellings.words.size())) {
    return NodeKind::continuous;
  }
  const bool whole = std::ranges::all_of(
      spellings.numbers, [](const auto& entry) { return entry.first == std::floor(entry.first); });
  return whole || spellings.words.size() >= spellings.numbers.size() ? NodeKind::categorical
                                                                     : NodeKind::continuous;
}

/// Orders the levels with numbers first, ascending, and then words alphabetically. The result
/// therefore does not depend on the order of the rows.
std::vector<std::string> infer_levels(const Column& column, const Spellings& spellings) {
  std::vector<std::string> levels;
  levels.reserve(column.spellings.size());
  for (const auto& [number, text] : spellings.numbers) levels.push_back(text);
  levels.insert(levels.end(), spellings.twins.begin(), spellings.twins.end());
  if (!spellings.twins.empty())
    std::ranges::sort(levels, {},
                      [](const std::string& text) { return std::pair(parse_number(text), text); });
  const auto numbers = std::ssize(levels);
  for (const std::size_t word : spellings.words) levels.push_back(column.spellings[word]);
  std::sort(levels.begin() + numbers, levels.end());
  return levels;
}

void warn_of_twin_levels(const Variable& variable, const std::string& source) {
  std::map<std::string, std::string> seen;
  for (const std::string& level : variable.levels) {
    std::string folded = fold_name(level);
    if (folded.ends_with('.')) folded.pop_back();
    if (is_code(folded))
      folded.erase(0, std::min(folded.find_first_not_of('0'), folded.size() - 1));
    if (const auto [twin, is_new] = seen.try_emplace(folded, level); !is_new) {
      log_warning(R"({}: column "{}" has both "{}" and "{}"; they count as different levels)",
                  source, variable.name, twin->second, level);
    }
  }
}

/// Throws if the column's commas could all be thousands separators as well as decimal commas.
void refuse_ambiguous_commas(const Column& column, const std::string& source) {
  std::optional<std::size_t> example;
  for (std::size_t i = 0; i < column.spellings.size(); ++i) {
    const std::string& text = column.spellings[i];
    const std::size_t comma = text.find(',');
    if (comma == std::string::npos || !parse_number(text)) continue;
    const std::size_t start = text.find_first_not_of("+-");
    if (text.size() - comma != 4 || comma - start > 3 || text[start] == '0') return;
    if (!example) example = i;
  }
  if (example) {
    throw InputError(
        R"({}, line {}: the comma of "{}" in column "{}" could mark decimals or thousands. )"
        "Write the column with decimal points and no thousands separators.",
        source, column.first_line[*example], column.spellings[*example], column.name);
  }
}

void measure(Variable& variable, const Column& column) {
  std::vector<double> numbers;
  numbers.reserve(column.spellings.size());
  for (const std::string& text : column.spellings)
    numbers.push_back(parse_number(text).value_or(0));
  const auto rows = static_cast<double>(column.cells.size());
  const auto [low, high] = std::ranges::minmax(numbers);
  variable.range = {low, high};
  variable.mean = low;
  if (low == high) return;

  double sum = 0;
  for (const std::uint32_t cell : column.cells) sum += numbers[cell];
  variable.mean = sum / rows;
  double squares = 0;
  for (const std::uint32_t cell : column.cells)
    squares += std::pow(numbers[cell] - variable.mean, 2);
  variable.scale = std::sqrt(squares / rows);
}

}  // namespace

bool is_spelled_binary(const Column& column) {
  const auto only = [&](auto no, auto yes, auto read) {
    return std::ranges::all_of(column.spellings, [&](const std::string& text) {
      return read(text) == no || read(text) == yes;
    });
  };
  return only(0.0, 1.0, parse_number) || only(-1.0, 1.0, parse_number) ||
         only("false", "true", to_lower) || only("no", "yes", to_lower);
}

Variable infer_variable(const CausalGraph::Node& node, const Column& column,
                        const std::string& source, bool merges_codes) {
  const Spellings spellings(
      column, merges_codes,
      node.declared.kind.value_or(NodeKind::continuous) == NodeKind::continuous);
  Variable variable;
  variable.take_place_of(node);
  variable.kind = node.declared.kind.value_or(infer_kind(column, spellings));

  if (variable.kind == NodeKind::binary) {
    if (spellings.numbers.contains(0) && spellings.numbers.contains(-1)) {
      throw InputError(R"({}: column "{}" is declared binary, but holds both 0 and -1)", source,
                       node.name);
    }
    variable.levels = {"0", "1"};
  } else if (variable.kind == NodeKind::continuous) {
    refuse_ambiguous_commas(column, source);
    measure(variable, column);
    if (!std::isnormal(variable.scale)) {
      throw InputError(R"({}: column "{}" runs from {} to {}, too extreme to model. Rescale it.)",
                       source, node.name, variable.range.low, variable.range.high);
    }
    variable.range = node.declared.range.value_or(variable.range);
  } else if (!node.declared.levels.empty()) {
    variable.levels = node.declared.levels;
  } else {
    variable.levels = infer_levels(column, spellings);
    if (!node.declared.kind && variable.levels.size() > kMostInferredLevels) {
      throw InputError(R"({}: column "{}" has {} different values ({}), and is not all numbers. )"
                       "If they really are levels, declare the node categorical.",
                       source, node.name, variable.levels.size(), list_some(variable.levels, 3));
    }
    if (variable.levels.size() > kMostLevels) {
      throw InputError(R"({}: column "{}" has {} different values, and the limit for levels is {})",
                       source, node.name, variable.levels.size(), kMostLevels);
    }
    const auto with_digits = std::ranges::count_if(variable.levels, [](const std::string& level) {
      return level.find_first_of("0123456789") != std::string::npos;
    });
    if (!node.declared.kind && std::cmp_greater(with_digits, kMostIntegerLevels)) {
      log_warning(
          R"({}: column "{}" counts as {} levels ({}). If these are amounts, write them as bare numbers.)",
          source, node.name, variable.levels.size(), list_some(variable.levels, 3));
    }
    warn_of_twin_levels(variable, source);
  }
  return variable;
}

}  // namespace causalgan
