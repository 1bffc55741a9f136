#include "causalgan/data/tables/join.h"

#include <algorithm>
#include <unordered_map>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/table_builder.h"

namespace causalgan {
namespace {

/// A column of both tables, with each value in one spelling.
struct SharedColumn {
  SharedColumn(Column own, Column others, bool compares_numbers)
      : ours(std::move(own)), theirs(std::move(others)) {
    for (Column* column : {&ours, &theirs}) {
      for (std::string& text : column->spellings) {
        if (is_missing(text)) text.clear();
        if (const auto number = parse_number(text);
            compares_numbers && number && !is_code(text) &&
            text.find_first_not_of("0123456789.-") == std::string::npos &&
            (text.ends_with(".0") || text.ends_with(".00")))
          text = fmt::format("{:.0f}", *number);
      }
    }
  }

  Column ours;
  Column theirs;
};

using Keys = std::span<const SharedColumn>;

/// It is empty if the row has no value in any key.
std::string key_of(Keys keys, Column SharedColumn::* side, std::int64_t row) {
  std::string key;
  for (const SharedColumn& column : keys) key += (column.*side).cell(row) + '\0';
  return key.size() == keys.size() ? "" : key;
}

struct Matching {
  std::vector<std::int64_t> rows;  // For each of our rows it has the other table's, or -1.
  std::int64_t repeated = -1;      // This row of the other table has the key of an earlier one.
};

Matching match_rows(Keys keys) {
  Matching matching;
  std::unordered_map<std::string, std::int64_t> theirs;
  for (std::int64_t row = 0; row < std::ssize(keys.front().theirs.cells); ++row) {
    const std::string key = key_of(keys, &SharedColumn::theirs, row);
    if (!key.empty() && !theirs.try_emplace(key, row).second && matching.repeated < 0)
      matching.repeated = row;
  }
  for (std::int64_t row = 0; row < std::ssize(keys.front().ours.cells); ++row) {
    const auto found = theirs.find(key_of(keys, &SharedColumn::ours, row));
    matching.rows.push_back(found == theirs.end() ? -1 : found->second);
  }
  return matching;
}

std::string names_of(Keys keys) {
  std::vector<std::string> names;
  for (const SharedColumn& key : keys) names.push_back('"' + key.ours.name + '"');
  return list_some(names);
}

/// Throws if two rows that `keys` match differ in a column.
void require_agreement(const Table& table, const Table& other, Keys keys, const Matching& matching,
                       const SharedColumn& column, std::string_view remedy) {
  for (std::int64_t row = 0; const std::int64_t match : matching.rows) {
    const std::string& ours = column.ours.cell(row++);
    if (match < 0 || ours == column.theirs.cell(match) ||
        (parse_number(ours) && !is_code(ours) &&
         parse_number(ours) == parse_number(column.theirs.cell(match))))
      continue;
    throw InputError(R"(--join: {}, line {} and {}, line {} agree in {}, but differ in "{}". {})",
                     table.source(), table.lines()[row - 1], other.source(), other.lines()[match],
                     names_of(keys), column.ours.name, remedy);
  }
}

/// The keys that --join-on names for these tables.
std::vector<SharedColumn> named_keys(const Table& table, const Table& other,
                                     const DataOptions& options) {
  std::vector<SharedColumn> keys;
  for (const std::string& key : options.join_keys) {
    const bool is_pair = !table.has_column(key) && key.find('=') != std::string::npos;
    const std::string ours = is_pair ? key.substr(0, key.find('=')) : key;
    const std::string theirs = is_pair ? key.substr(ours.size() + 1) : key;
    if (table.has_column(ours) && other.has_column(theirs)) {
      keys.emplace_back(table.read(ours), other.read(theirs), true);
    } else if (options.joins.size() == 1 && !options.are_borrowed) {
      throw InputError(R"(--join-on: {} has no column "{}")",
                       (table.has_column(ours) ? other : table).source(),
                       table.has_column(ours) ? theirs : ours);
    }
  }
  return keys;
}

}  // namespace

std::vector<std::string> join_table(Table& table, const Table& other, const DataOptions& options,
                                    std::span<const std::string> nodes) {
  std::vector<SharedColumn> shared;
  for (const std::string& name : other.header()) {
    if (!name.empty() && table.has_column(name) && (options.reads_as_meant() || shared.empty()))
      shared.emplace_back(table.read(name), other.read(name), options.reads_as_meant());
  }
  const std::vector<SharedColumn> named = named_keys(table, other, options);
  const Keys keys = named.empty() ? shared : named;
  const auto adds = [&](const std::string& name) {
    return !name.empty() && !table.has_column(name);
  };
  const auto is_needed = [&](const std::string& name) {
    return adds(name) && other.has_column(name);
  };
  if (options.are_borrowed &&
      (keys.empty() || std::ranges::none_of(other.header(), adds) ||
       (std::ranges::none_of(nodes, is_needed) && options.joins.size() == 1)))
    return {};
  if (keys.empty()) {
    throw InputError(
        "--join: {} and {} have no column in common, by which to match their rows. Name two with "
        "--join-on OURS=THEIRS.",
        table.source(), other.source());
  }
  const Matching matching = match_rows(keys);
  if (matching.repeated >= 0) {
    throw InputError(
        R"(--join: {}, line {}: "{:.80}" occurs twice in column {}, by which rows are matched)",
        other.source(), other.lines()[matching.repeated],
        keys.front().theirs.cell(matching.repeated), names_of(keys));
  }
  const auto unmatched = std::ranges::count(matching.rows, -1);
  for (const SharedColumn& column : shared) {
    const auto is_it = [&](const std::string& node) {
      return fold_name(node) == fold_name(column.ours.name);
    };
    if (!named.empty() && std::ranges::any_of(nodes, is_it))
      require_agreement(table, other, keys, matching, column, "Rename or remove the wrong one.");
    if (!named.empty() || unmatched == 0 || shared.size() == 1) continue;
    // A column that tells the rows apart by itself must not contradict the others.
    const Matching alone = match_rows({&column, 1});
    for (const SharedColumn& rest : std::span(shared).first(alone.repeated < 0 ? shared.size() : 0))
      require_agreement(table, other, {&column, 1}, alone, rest, "Name the key with --join-on.");
  }
  if (unmatched == std::ssize(matching.rows)) {
    if (options.are_borrowed) return {};
    throw InputError("--join: {} and {} share no value of column {}", table.source(),
                     other.source(), names_of(keys));
  }
  if (unmatched > 0) {
    log_warning(
        "--join: {} has no match in column {} for {}, such as {:.40}, so those lack its values",
        other.source(), names_of(keys), count_of(unmatched, "row"),
        keys.front().ours.cell(std::ranges::find(matching.rows, -1) - matching.rows.begin()));
  }
  const std::vector<std::int64_t> lines = table.lines();
  std::vector<std::string> added;
  for (Column& column : other.read_all_but({})) {
    if (!adds(column.name)) continue;
    std::vector<std::int64_t> rows = matching.rows;
    std::ranges::replace(rows, -1, std::ssize(column.cells));
    column.append("");
    column = column.select(rows);
    for (auto row = std::ssize(rows); row-- > 0;) column.first_line[column.cells[row]] = lines[row];
    table.put(respelled(column, column.spellings));
    added.push_back(column.name);
  }
  return added;
}

}  // namespace causalgan
