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

/// Splits a cell such as A|B, A;B, "A, B" or ['A', 'B'] into folded items. Unless it
/// `splits_at_commas`, only a list in brackets does so.
std::vector<std::string> list_items(std::string_view cell, bool splits_at_commas = true) {
  const bool has_brackets = cell.starts_with('[') && cell.ends_with(']');
  if (has_brackets) cell = cell.substr(1, cell.size() - 2);
  const auto has = [&](char c) { return cell.find(c) != std::string_view::npos; };
  const char separator = has('|')                                          ? '|'
                         : has(';') || !(splits_at_commas || has_brackets) ? ';'
                                                                           : ',';
  std::vector<std::string> items;
  for (cell = trim(cell); items.empty() || !cell.empty(); cell = trim(cell)) {
    const bool opens = cell.starts_with('\'') || cell.starts_with('"');
    const std::size_t close = opens ? cell.find(cell.front(), 1) : std::string_view::npos;
    const bool is_quoted = close != std::string_view::npos;
    const std::size_t end = std::min(cell.find(separator, is_quoted ? close : 0), cell.size());
    items.push_back(fold_item(is_quoted ? cell.substr(1, close - 1) : cell.substr(0, end)));
    cell.remove_prefix(std::min(end + 1, cell.size()));
  }
  return items;
}

/// In a list that commas separate, a name with commas is a run of items.
bool lists_item(const std::string& cell, const std::string& name, bool splits_at_commas = true) {
  const std::vector<std::string> items = list_items(cell, splits_at_commas);
  return std::ranges::count(items, fold_item(name)) > 0 ||
         (splits_at_commas && !std::ranges::search(items, list_items(name)).empty());
}

/// Whether a column has values that only the replacements give, and none that only they take.
bool is_mapped_already(const Column& column, const std::vector<Replacement>& replacements) {
  const auto has_only = [&](std::string Replacement::* side, std::string Replacement::* other) {
    return std::ranges::any_of(column.spellings, [&](const std::string& text) {
      const auto is_on = [&](std::string Replacement::* end) {
        return std::ranges::any_of(
            replacements, [&](const Replacement& pair) { return cell_equals(text, pair.*end); });
      };
      return is_on(side) && !is_on(other);
    });
  };
  return has_only(&Replacement::to, &Replacement::from) &&
         !has_only(&Replacement::from, &Replacement::to);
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

void map_values(Table& table, const std::string& rule, std::span<const std::string> nodes,
                bool is_borrowed, std::span<const std::string> joined) {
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
  bool may_be_mapped = false;
  for (const std::string& name : names) {
    const Column column = read_for_flag(table, name, "--map");
    const bool is_own = !is_borrowed || std::ranges::count(joined, fold_name(name), fold_name) > 0;
    if (!is_own && table.reading() == Reading::together && is_mapped_already(column, replacements))
      continue;
    may_be_mapped = may_be_mapped || !is_own;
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
    if (may_be_mapped && pair.is_used && std::ranges::any_of(replacements, gives_it)) {
      log_warning(
          R"(the run's --map turns "{}" into "{}" in {} too, which is wrong if that table is mapped already)",
          pair.from, pair.to, table.source());
    }
    if (!is_borrowed && !pair.is_used && !names.empty())
      log_warning(R"(--map: no cell of {} is "{}")", list_some(names), pair.from);
  }
}

void add_list_columns(Table& table, const std::string& column, std::span<const std::string> wanted,
                      bool is_borrowed, bool keeps_commas) {
  if (is_borrowed && !table.has_column(column)) return;
  const Column lists = read_for_flag(table, column, "--list-column");
  // Where some lists have another separator, a comma in a list of one item belongs to that item.
  const bool splits_at_commas = !keeps_commas || table.reading() != Reading::together ||
                                std::ranges::none_of(lists.spellings, [](const std::string& cell) {
                                  return cell.find_first_of("|;") != std::string::npos;
                                });
  for (const std::string& name : wanted) {
    if (table.has_column(name)) continue;
    std::vector<std::string> marks;
    marks.reserve(lists.spellings.size());
    for (const std::string& cell : lists.spellings)
      marks.emplace_back(!cell.empty() && is_missing(cell)          ? ""
                         : lists_item(cell, name, splits_at_commas) ? "1"
                                                                    : "0");
    if (!is_borrowed && std::ranges::count(marks, "1") == 0) {
      std::vector<std::string> known = table.header();
      for (const std::string& cell : lists.spellings)
        std::ranges::move(list_items(cell, splits_at_commas), std::back_inserter(known));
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
