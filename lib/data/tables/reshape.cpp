#include "causalgan/data/tables/reshape.h"

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/table_builder.h"

namespace causalgan {
namespace {

std::string some_spellings(const Column& column) {
  std::vector<std::string> shown;
  shown.reserve(column.spellings.size());
  for (const std::string& text : column.spellings)
    shown.push_back(fmt::format(R"("{:.40}")", text));
  return list_some(shown, 8);
}

/// The row of `other` that has each key. Rows that repeat a key are refused.
std::unordered_map<std::string, std::int64_t> rows_by_key(const Table& other, const Column& keys) {
  std::unordered_map<std::string, std::int64_t> rows;
  for (std::int64_t row = 0; row < std::ssize(keys.cells); ++row) {
    if (is_missing(keys.cell(row)) || rows.try_emplace(keys.cell(row), row).second) continue;
    throw InputError(
        R"(--join: {}, line {}: "{:.80}" occurs twice in column "{}", by which rows are matched)",
        other.source(), other.lines()[row], keys.cell(row), keys.name);
  }
  return rows;
}

struct Replacement {
  std::string from;
  std::string to;
  bool is_used = false;
};

std::vector<Replacement> parse_replacements(std::string_view text) {
  std::vector<Replacement> replacements;
  for (RecordReader reader(text, ',', "--map"); reader.next();) {
    for (const std::string& pair : reader.fields()) {
      std::size_t sign = pair.find('=');
      // A value may itself start with <= or >=.
      if (sign == 1 && (pair[0] == '<' || pair[0] == '>') && pair.rfind('=') > 1)
        sign = pair.find('=', 2);
      if (sign == std::string::npos) throw InputError(R"(--map: expected FROM=TO, not "{}")", pair);
      Replacement next{std::string(trim(pair.substr(0, sign))),
                       std::string(trim(pair.substr(sign + 1)))};
      for (const Replacement& earlier : replacements) {
        if (cell_equals(earlier.from, next.from))
          throw InputError(R"(--map: "{}" is mapped twice)", next.from);
      }
      replacements.push_back(std::move(next));
    }
  }
  if (replacements.empty()) throw InputError("--map: expected FROM=TO after the colon");
  return replacements;
}

/// A form of a list's item in which "Pleural_Thickening" equals "pleural thickening".
std::string fold_item(std::string_view item) {
  std::string folded = fold_name(item);
  std::ranges::replace(folded, '_', ' ');
  return folded;
}

/// Splits a cell such as A|B, A;B, "A, B" or ['A', 'B'] into folded items.
std::vector<std::string> list_items(std::string_view cell) {
  if (cell.starts_with('[') && cell.ends_with(']')) cell = cell.substr(1, cell.size() - 2);
  const auto has = [&](char c) { return cell.find(c) != std::string_view::npos; };
  std::vector<std::string> items = split(cell, has('|') ? '|' : has(';') ? ';' : ',');
  for (std::string& item : items) {
    const bool is_quoted =
        item.size() > 1 && item.front() == item.back() && (item[0] == '\'' || item[0] == '"');
    item = fold_item(is_quoted ? item.substr(1, item.size() - 2) : item);
  }
  return items;
}

bool lists_item(const std::string& cell, const std::string& name) {
  return std::ranges::count(list_items(cell), fold_item(name)) > 0;
}

struct RowCondition {
  std::string column;
  std::string relation;
  std::string value;

  explicit RowCondition(const std::string& text) {
    std::size_t at = text.find_first_of("=<>");
    if (at != std::string::npos && at > 0 && text[at - 1] == '!') --at;
    if (at == 0 || at == std::string::npos)
      throw InputError(R"(--where: expected COLUMN=VALUE, or !=, <, <=, > or >=, not "{}")", text);
    column = trim(text.substr(0, at));
    relation = text.substr(at, text.substr(at + 1).starts_with('=') ? 2 : 1);
    value = trim(text.substr(at + relation.size()));
    if (relation == "==") relation = "=";
    if (is_ordering() && !parse_number(value))
      throw InputError(R"(--where: expected a number after {}, not "{}")", relation, value);
  }

  bool is_ordering() const { return relation != "=" && relation != "!="; }

  bool holds(const std::string& cell, const std::string& source, std::int64_t line) const {
    if (!is_ordering()) return cell_equals(cell, value) == (relation == "=");
    if (is_missing(cell)) return false;
    const std::optional<double> number = parse_number(cell);
    // A comma before three digits may mark thousands, so such a cell cannot be compared.
    if (!number || (cell.size() > 4 && cell[cell.size() - 4] == ',' && cell[0] != '0')) {
      throw InputError(R"(--where: {}, line {}: the cell in column "{}" is not a plain number)",
                       source, line, column);
    }
    if (number == parse_number(value)) return relation.size() == 2;
    return (number < parse_number(value)) == (relation[0] == '<');
  }
};

}  // namespace

Column read_for_flag(const Table& table, const std::string& name, std::string_view flag) {
  if (table.has_column(name)) return table.read(name);
  throw InputError(R"({}: {} has no column "{:.80}". {})", flag, table.source(), name,
                   suggest_name(name, table.header(), "columns"));
}

bool cell_equals(const std::string& cell, const std::string& typed) {
  if (fold_name(cell) == fold_name(typed)) return true;
  const std::optional<double> number = parse_number(cell);
  return number && number == parse_number(typed) && !is_code(cell) && !is_code(typed);
}

void join_table(Table& table, const Table& other, bool is_borrowed) {
  const auto key = std::ranges::find_if(other.header(), [&](const std::string& name) {
    return !name.empty() && table.has_column(name);
  });
  if (key == other.header().end()) {
    if (is_borrowed) return;
    throw InputError("--join: {} and {} have no column in common, by which to match their rows",
                     table.source(), other.source());
  }
  const Column keys = table.read(*key);
  const Column other_keys = other.read(*key);
  const auto rows = rows_by_key(other, other_keys);
  std::vector<std::string> unmatched;
  for (const std::string& text : keys.spellings) {
    if (!rows.contains(text)) unmatched.push_back(text);
  }
  if (unmatched.size() == keys.spellings.size()) {
    if (is_borrowed) return;
    throw InputError(R"(--join: {} and {} share no value of column "{}")", table.source(),
                     other.source(), *key);
  }
  if (!unmatched.empty()) {
    log_warning(
        R"(--join: {} has no row for {} of column "{}" ({}), so those rows lack its values)",
        other.source(), count_of(std::ssize(unmatched), "value"), *key, list_some(unmatched, 3));
  }
  for (const Column& column : other.read_all_but({&*key, 1})) {
    if (column.name.empty()) continue;
    if (table.has_column(column.name)) {
      log_warning(R"(--join: both tables have a column "{}"; that of {} is taken)", column.name,
                  table.source());
      continue;
    }
    std::vector<std::string> values;
    values.reserve(keys.spellings.size());
    for (const std::string& text : keys.spellings)
      values.push_back(rows.contains(text) ? column.cell(rows.at(text)) : "");
    Column added = respelled(keys, values);
    added.name = column.name;
    table.put(std::move(added));
  }
}

void map_values(Table& table, const std::string& rule, std::span<const std::string> nodes,
                bool is_borrowed) {
  std::size_t colon = rule.find(':');
  if (colon == std::string::npos)
    throw InputError(R"(--map: expected COLUMN:FROM=TO,..., as in 'Edema:=0,-1=1', not "{}")",
                     rule);
  // A column's name may have colons of its own.
  for (std::size_t at = colon; at != std::string::npos; at = rule.find(':', at + 1)) {
    if (table.has_column(rule.substr(0, at))) colon = at;
  }
  std::vector<Replacement> replacements =
      parse_replacements(std::string_view(rule).substr(colon + 1));
  std::vector<std::string> names = {std::string(trim(rule.substr(0, colon)))};
  const bool is_for_all = names.front() == "*";
  if (is_for_all) names.assign(nodes.begin(), nodes.end());
  if (is_for_all || is_borrowed)
    std::erase_if(names, [&](const std::string& name) { return !table.has_column(name); });
  for (const std::string& name : names) {
    const Column column = read_for_flag(table, name, "--map");
    std::vector<std::string> spellings = column.spellings;
    for (std::string& text : spellings) {
      const auto found = std::ranges::find_if(
          replacements, [&](const Replacement& pair) { return cell_equals(text, pair.from); });
      if (found == replacements.end()) continue;
      found->is_used = true;
      text = found->to;
    }
    table.put(respelled(column, spellings));
  }
  for (const Replacement& pair : replacements) {
    const auto gives_it = [&](const Replacement& other) {
      return &other != &pair && cell_equals(other.to, pair.from) &&
             !cell_equals(pair.to, pair.from);
    };
    if (is_borrowed && pair.is_used && std::ranges::any_of(replacements, gives_it)) {
      log_warning(
          R"(the run's --map turns "{}" into "{}" in {} too, which is wrong if that table is mapped already)",
          pair.from, pair.to, table.source());
    }
    if (!is_borrowed && !pair.is_used && !names.empty())
      log_warning(R"(--map: no cell of {} is "{}")", list_some(names), pair.from);
  }
}

void add_list_columns(Table& table, const std::string& column, std::span<const std::string> wanted,
                      bool is_borrowed) {
  if (is_borrowed && !table.has_column(column)) return;
  const Column lists = read_for_flag(table, column, "--list-column");
  for (const std::string& name : wanted) {
    if (table.has_column(name)) continue;
    std::vector<std::string> marks;
    marks.reserve(lists.spellings.size());
    for (const std::string& cell : lists.spellings)
      marks.emplace_back(!cell.empty() && is_missing(cell) ? ""
                         : lists_item(cell, name)          ? "1"
                                                           : "0");
    if (!is_borrowed && std::ranges::count(marks, "1") == 0) {
      std::vector<std::string> known = table.header();
      for (const std::string& cell : lists.spellings)
        std::ranges::move(list_items(cell), std::back_inserter(known));
      std::ranges::sort(known);
      known.erase(std::ranges::unique(known).begin(), known.end());
      throw InputError(R"("{}" is neither a column of {} nor an item in "{}". {})", name,
                       table.source(), column, suggest_name(name, known, "columns and items"));
    }
    Column added = respelled(lists, marks);
    added.name = name;
    table.put(std::move(added));
  }
  if (std::ranges::count(lists.spellings, "") > 0) {
    log_warning(
        R"(the empty cells of column "{}" count as lists without items. If they are unknown, pass --map {})",
        column, shell_word(column + ":=NA"));
  }
}

std::string column_that_lists(const Table& table, const std::string& item) {
  for (const Column& column : table.read_all_but({})) {
    const auto lists_it = [&](const std::string& cell) {
      return cell.find_first_of("|;,") != std::string::npos && lists_item(cell, item);
    };
    if (std::ranges::any_of(column.spellings, lists_it)) return column.name;
  }
  return "";
}

std::string column_of_condition(const std::string& condition) {
  return RowCondition(condition).column;
}

std::vector<bool> rows_where(const Table& table, std::span<const std::string> conditions,
                             bool is_borrowed) {
  // A row must meet one condition of each group.
  std::map<std::string, std::vector<RowCondition>> groups;
  for (const std::string& text : conditions) {
    const RowCondition condition(text);
    if (is_borrowed && !table.has_column(condition.column)) continue;
    groups[condition.relation == "=" ? fold_name(condition.column) : '=' + text].push_back(
        condition);
  }
  std::vector<bool> chosen;
  for (const auto& [key, group] : groups) {
    const Column column = read_for_flag(table, group.front().column, "--where");
    std::vector<bool> meets(column.spellings.size());
    for (const RowCondition& condition : group) {
      bool occurs = condition.is_ordering() || is_borrowed;
      for (std::size_t i = 0; i < meets.size(); ++i) {
        if (condition.holds(column.spellings[i], table.source(), column.first_line[i]))
          meets[i] = true;
        occurs |= cell_equals(column.spellings[i], condition.value);
      }
      if (occurs) continue;
      const std::string message =
          fmt::format(R"(--where: no cell of column "{}" is "{}". It has {}.)", column.name,
                      condition.value, some_spellings(column));
      if (condition.relation == "=") throw InputError("{}", message);
      log_warning("{}", message);
    }
    if (const auto gaps = std::ranges::count_if(
            column.cells,
            [&](std::uint32_t i) { return !meets[i] && is_missing(column.spellings[i]); });
        gaps > 0 && group.front().relation != "!=") {
      log_warning(R"(--where also leaves out {} without a value in column "{}")",
                  count_of(gaps, "row"), column.name);
    }
    chosen.resize(column.cells.size(), true);
    for (std::size_t row = 0; row < chosen.size(); ++row)
      chosen[row] = chosen[row] && meets[column.cells[row]];
    if (std::ranges::count(chosen, true) == 0)
      throw InputError("--where: no row of {} meets all of the conditions", table.source());
  }
  return chosen;
}

}  // namespace causalgan
