#include "causalgan/data/tables/table_builder.h"

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"

namespace causalgan {

void TableBuilder::add_row(std::int64_t line) {
  lines_.push_back(line);
}

void TableBuilder::set(const std::string& name, std::string_view text) {
  const auto [entry, is_new] = places_.try_emplace(fold_name(name), columns_.size());
  if (is_new) {
    columns_.push_back({std::string(trim(name)), {}, {}, {}});
    known_.emplace_back();
  }
  if (columns_.size() * lines_.size() > kMostCells)
    throw InputError("it has more than {}, which is the limit", count_of(kMostCells, "cell"));
  if (columns_[entry->second].cells.size() == lines_.size())
    throw InputError(R"(a row has two values named "{:.80}")", name);
  pad(entry->second, lines_.size() - 1);
  add_cell(entry->second, std::string(trim(text)));
}

void TableBuilder::add_cell(std::size_t place, const std::string& text) {
  Column& column = columns_[place];
  const auto [entry, is_new] = known_[place].try_emplace(text, column.spellings.size());
  if (is_new) {
    column.spellings.push_back(text);
    column.first_line.push_back(lines_[column.cells.size()]);
  }
  column.cells.push_back(entry->second);
}

void TableBuilder::pad(std::size_t place, std::size_t rows) {
  while (columns_[place].cells.size() < rows) add_cell(place, "");
}

Table TableBuilder::finish(std::string source, Reading reading) && {
  if (columns_.empty()) throw InputError("it has 0 rows with labels");
  for (std::size_t place = 0; place < columns_.size(); ++place) pad(place, lines_.size());
  return {std::move(columns_), std::move(lines_), std::move(source), reading};
}

Column respelled(const Column& column, const std::vector<std::string>& spellings) {
  Column result{column.name, {}, {}, {}, column.levels};
  std::unordered_map<std::string, std::uint32_t> known;
  std::vector<std::uint32_t> renumbered;
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    const auto [entry, is_new] = known.try_emplace(spellings[i], known.size());
    renumbered.push_back(entry->second);
    if (!is_new) continue;
    result.spellings.push_back(spellings[i]);
    result.first_line.push_back(column.first_line[i]);
  }
  result.cells.reserve(column.cells.size());
  for (const std::uint32_t cell : column.cells) result.cells.push_back(renumbered[cell]);
  return result;
}

}  // namespace causalgan
