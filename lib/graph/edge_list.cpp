#include <algorithm>
#include <array>
#include <optional>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/records.h"
#include "causalgan/core/text.h"
#include "causalgan/graph/readers.h"

namespace causalgan {
namespace {

using Fields = std::span<const std::string>;

std::optional<std::size_t> place_of(Fields header, std::initializer_list<std::string_view> names) {
  for (std::size_t i = 0; i < header.size(); ++i) {
    if (std::ranges::find(names, to_lower(header[i])) != names.end()) return i;
  }
  return std::nullopt;
}

/// The columns that hold an edge's source, its target and its type.
struct EdgeColumns {
  std::size_t from = 0;
  std::size_t to = 1;
  std::optional<std::size_t> type = std::nullopt;
};

std::optional<EdgeColumns> columns_of_header(Fields header) {
  // Column names are matched in pairs, so that an edge between nodes named "source" and "effect" is
  // not taken for a header.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kNames = {
      {{"source", "target"},
       {"from", "to"},
       {"cause", "effect"},
       {"parent", "child"},
       {"src", "dst"},
       {"tail", "head"},
       {"node1", "node2"},
       {"source", "destination"}}};
  for (const auto& [first, second] : kNames) {
    const auto from = place_of(header, {first});
    const auto to = place_of(header, {second});
    if (from && to) return {{*from, *to, place_of(header, {"type", "edge_type", "directed"})}};
  }
  return std::nullopt;
}

/// Looks for a header, which may have title lines above it, and moves the reader past it. If there
/// is no header, the reader stays where it is.
std::optional<EdgeColumns> skip_past_header(RecordReader& reader) {
  constexpr int kMostTitles = 5;
  RecordReader ahead = reader;
  for (int titles = 0; titles <= kMostTitles && ahead.next(); ++titles) {
    const auto header = columns_of_header(ahead.fields());
    if (!header) continue;
    if (titles > 0) {
      log_warning(
          "line {} of the edge list is taken for its header, and what stands above it is ignored",
          ahead.line());
    }
    reader = ahead;
    return header;
  }
  return std::nullopt;
}

std::string arrow_of_type(const std::string& type) {
  const std::string word = to_lower(type);
  if (word == "undirected" || means_no(word)) return "--";
  if (word == "bidirected" || word == "mutual") return "<->";
  const bool is_arrow = word.size() > 1 && word.find_first_not_of("<->o") == std::string::npos;
  return is_arrow ? word : "->";
}

}  // namespace

void read_edge_list(std::string_view text, GraphBuilder& graph) {
  std::string lines;  // comments become blank, so that lines keep their numbers
  for (std::string line : split(text, '\n')) {
    if (line.ends_with('}'))
      line.resize(std::min(line.find('{'), line.size()));  // drops NetworkX's attributes
    lines += (line.starts_with('#') || line.starts_with("sep=") ? "" : line) + '\n';
  }
  const char separator = std::ranges::max(std::string_view(",;\t"), {}, [&](char candidate) {
    return std::ranges::count(lines, candidate);
  });
  RecordReader reader(lines, lines.find(separator) == std::string::npos ? ' ' : separator,
                      "as an edge list");
  const std::optional<EdgeColumns> header = skip_past_header(reader);
  while (reader.next()) {
    const Fields row = reader.fields();
    const auto [from, to, type] = header.value_or(EdgeColumns());
    const auto cell = [&](std::size_t i) { return i < row.size() ? row[i] : ""; };
    // A third column is accepted if it is a number, which is taken for a weight.
    const bool extra_is_known = cell(2).empty() || parse_number(cell(2));
    if (!header && (!cell(3).empty() || !extra_is_known || cell(from).empty())) {
      throw InputError(
          R"(line {}: expected an edge, as in "A -> B" or "A,B", but found {} ({:.60}). With more )"
          R"(columns, name two of them "source" and "target". An adjacency matrix needs the same )"
          "names on its rows as on its columns, and only numbers besides.",
          reader.line(), count_of(std::ssize(row), "field"), list_some(row, 4));
    }
    if (cell(from).empty() || cell(to).empty()) {
      graph.add_node(cell(from) + cell(to));
    } else {
      graph.add_edge(cell(from), type ? arrow_of_type(cell(*type)) : "->", cell(to));
    }
  }
}

}  // namespace causalgan
