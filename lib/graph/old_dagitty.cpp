#include <algorithm>
#include <charconv>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/graph/readers.h"

namespace causalgan {
namespace {

/// The words of each line, without positions such as @0.1,0.2, in the two parts of the text.
struct OldDagitty {
  std::vector<std::vector<std::string>> nodes;
  std::vector<std::vector<std::string>> children;
  bool has_positions = false;
};

/// Names are encoded as in a URL, so a space is %20.
std::string decode_percents(std::string name) {
  for (std::size_t at = 0; (at = name.find('%', at)) < name.size() && at + 3 <= name.size(); ++at) {
    std::uint8_t byte = 0;
    const char* end = name.data() + at + 3;
    if (std::from_chars(name.data() + at + 1, end, byte, 16).ptr == end)
      name.replace(at, 3, 1, static_cast<char>(byte));
  }
  return name;
}

OldDagitty split_old_dagitty(std::string_view text) {
  OldDagitty parts;
  bool is_past_gap = false;
  for (std::string line : split(trim(text), '\n')) {
    is_past_gap |= line.empty();
    if (line.empty()) continue;
    std::ranges::replace(line, '\t', ' ');
    auto& words = (is_past_gap ? parts.children : parts.nodes).emplace_back();
    for (const std::string& word : split(line, ' ')) {
      parts.has_positions |= word.starts_with('@');
      if (!word.empty() && !word.starts_with('@')) words.push_back(decode_percents(word));
    }
  }
  return parts;
}

/// A status is 1 for a plain node, or letters for exposure, outcome, adjusted, unobserved or
/// selected.
bool has_status(const std::vector<std::string>& words) {
  return words.size() == 2 &&
         (words[1] == "1" || words[1].find_first_not_of("EOAUS") == std::string::npos);
}

}  // namespace

bool is_old_dagitty(std::string_view text) {
  const OldDagitty parts = split_old_dagitty(text);
  if (parts.nodes.empty() || !std::ranges::all_of(parts.nodes, has_status)) return false;
  if (parts.has_positions) return true;
  // An edge list can start alike, but its later lines would hardly name only these nodes.
  std::set<std::string> names;
  for (const auto& words : parts.nodes) names.insert(words.front());
  return !parts.children.empty() && names.size() == parts.nodes.size() &&
         std::ranges::all_of(parts.children, [&](const auto& words) {
           return std::ranges::all_of(words,
                                      [&](const auto& name) { return names.contains(name); });
         });
}

void read_old_dagitty(std::string_view text, GraphBuilder& graph) {
  const OldDagitty parts = split_old_dagitty(text);
  for (const auto& words : parts.nodes) {
    if (!has_status(words)) throw InputError("expected a node and its status on each first line");
    const auto is = [&](char status) {
      return words[1].find(status) == std::string::npos ? "" : "true";
    };
    graph.add_node(words[0], {{"latent", is('U')}, {"selected", is('S')}});
  }
  for (const auto& words : parts.children) {
    for (std::size_t i = 1; i < words.size(); ++i) graph.add_edge(words[0], "->", words[i]);
  }
}

}  // namespace causalgan
