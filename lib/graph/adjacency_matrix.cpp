#include <algorithm>
#include <optional>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/log.h"
#include "causalgan/core/records.h"
#include "causalgan/core/text.h"
#include "causalgan/graph/readers.h"

namespace causalgan {
namespace {

struct Adjacency {
  std::vector<std::string> names;         // empty if the table has no header
  std::vector<std::vector<double>> rows;  // in the order of the names
};

std::optional<double> matrix_entry(const std::string& cell) {
  const std::string word = to_lower(cell);
  if (word.empty() || word == "false") return 0;
  return word == "true" ? 1 : parse_number(word);
}

std::vector<std::vector<std::string>> matrix_records(std::string_view text, char separator) try {
  std::vector<std::vector<std::string>> records;
  for (RecordReader reader(text, separator, ""); reader.next();) {
    const std::span<const std::string> fields = reader.fields();
    const bool is_title =
        records.empty() && std::ranges::all_of(fields.subspan(1), &std::string::empty);
    if (is_title || fields.front().starts_with('#')) continue;
    records.emplace_back(fields.begin(), fields.end());
    if (records.size() > records.front().size() + 1) return {};  // It cannot be square.
  }
  // Spreadsheets leave empty columns at the right.
  const auto ends_empty = [](const auto& record) {
    return record.size() > 1 && record.back().empty();
  };
  while (!records.empty() && std::ranges::all_of(records, ends_empty)) {
    for (std::vector<std::string>& record : records) record.pop_back();
  }
  return records;
} catch (const InputError&) {
  return {};
}

auto find_row(const std::vector<std::string>& names, const std::string& name) {
  const auto exact = std::ranges::find(names, name);
  return exact != names.end() ? exact : std::ranges::find(names, fold_name(name), fold_name);
}

/// The rows may be named, in any order, and the header may then have a corner above those names.
std::optional<Adjacency> as_matrix(std::vector<std::vector<std::string>> records) {
  if (records.size() < 3) return std::nullopt;
  const auto is_bit = [](const std::string& cell) {
    return matrix_entry(cell) == 0 || matrix_entry(cell) == 1;
  };
  const bool has_header = records.front().size() != records.size() ||
                          records.front().front().empty() ||
                          !std::ranges::all_of(records.front(), is_bit);
  Adjacency matrix;
  const std::size_t size = records.size() - (has_header ? 1 : 0);
  if (has_header) {
    matrix.names = std::move(records.front());
    records.erase(records.begin());
    if (matrix.names.size() == size + 1) matrix.names.erase(matrix.names.begin());
    if (matrix.names.size() != size) return std::nullopt;
  }
  const bool has_row_names = has_header && records.front().size() == size + 1;
  // pandas and R number the rows of a table that has no names for them.
  const bool are_numbered = has_row_names && parse_number(records.front().front()) &&
                            std::ranges::count(matrix.names, records.front().front()) == 0;
  matrix.rows.resize(size);
  for (std::size_t r = 0; r < size; ++r) {
    const std::vector<std::string>& cells = records[r];
    const std::size_t place = has_row_names && !are_numbered
                                  ? find_row(matrix.names, cells.front()) - matrix.names.begin()
                                  : r;
    if (cells.size() != size + (has_row_names ? 1 : 0) || place == size ||
        !matrix.rows[place].empty())
      return std::nullopt;
    for (const std::string& cell : std::span(cells).last(size)) {
      const std::optional<double> entry = matrix_entry(cell);
      if (!entry) return std::nullopt;
      matrix.rows[place].push_back(*entry);
    }
    // Without names for its rows, only an empty diagonal tells it from a list of numbered edges.
    if ((!has_row_names || are_numbered) && matrix.rows[place][place] != 0) return std::nullopt;
  }
  return matrix;
}

std::optional<Adjacency> find_matrix(std::string_view text) {
  for (const char separator : {',', ';', '\t', ' '}) {
    if (auto matrix = as_matrix(matrix_records(text, separator))) return matrix;
  }
  return std::nullopt;
}

}  // namespace

bool is_adjacency_matrix(std::string_view text) {
  return find_matrix(text).has_value();
}

void read_adjacency_matrix(std::string_view text, GraphBuilder& graph) {
  const auto [names, rows] = find_matrix(text).value_or(Adjacency());
  if (names.empty())
    throw InputError("an adjacency matrix needs a first line with the names of its nodes");
  bool has_convention = false;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::count(names, names[i]) > 1)
      throw InputError(R"(two columns are named "{:.80}")", names[i]);
    graph.add_node(names[i]);
    for (std::size_t j = 0; j < names.size(); ++j) {
      const double forth = rows[i][j];
      const double back = rows[j][i];
      // causal-learn marks both ends of an edge: -1 in the cause's row, and 1 in the effect's.
      const bool marks_ends = std::abs(forth) == 1 && back == -forth;
      has_convention |= forth != 0 && back == 0;
      if (marks_ends ? forth < 0 : forth != 0 && (back == 0 || i <= j))
        graph.add_edge(names[i], marks_ends || back == 0 || i == j ? "->" : "--", names[j]);
    }
  }
  if (!has_convention) return;
  log_warning(
      "the graph's matrix is read as each row causing the columns that it marks. Some tools, such "
      "as "
      "LiNGAM, mean the opposite, so check the arrows in the plan, or with `graph show`.");
}

}  // namespace causalgan
