#include "graph/declaration.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/error.h"
#include "core/limits.h"
#include "core/text.h"

namespace causalgan {
namespace {

constexpr std::array<std::string_view, 3> kKindNames = {"binary", "categorical", "continuous"};

std::vector<std::string> parse_levels(std::string_view text) {
  std::vector<std::string> levels = split(text, ',');
  if (levels.size() > kMostLevels) {
    throw InputError("it has {} levels, and the limit is {}", levels.size(), kMostLevels);
  }
  const std::set<std::string> distinct(levels.begin(), levels.end());
  if (levels.size() < 2 || distinct.size() != levels.size() || distinct.contains("")) {
    throw InputError(R"(levels must be two or more different names, as in "a,b,c", not "{}")",
                     text);
  }
  return levels;
}

Range parse_range(std::string_view text) {
  const std::vector<std::string> ends = split(text, ',');
  const std::optional<double> low = parse_number(ends.front());
  const std::optional<double> high = parse_number(ends.back());
  if (ends.size() != 2 || !low || !high || *low >= *high) {
    throw InputError(R"(range must be "low,high" with low below high, not "{}")", text);
  }
  return {*low, *high};
}

void imply_kind(Declaration& declaration, NodeKind kind, std::string_view attribute) {
  if (declaration.kind && *declaration.kind != kind) {
    throw InputError(R"("{}" goes with a {} node, but this one is {})", attribute, kind_name(kind),
                     kind_name(*declaration.kind));
  }
  declaration.kind = kind;
}

}  // namespace

std::string_view kind_name(NodeKind kind) {
  return kKindNames.at(static_cast<std::size_t>(kind));
}

NodeKind parse_kind(std::string_view name) {
  const auto* found = std::ranges::find(kKindNames, to_lower(trim(name)));
  if (found == kKindNames.end()) {
    throw InputError(R"(kind must be binary, categorical or continuous, not "{}")", name);
  }
  return static_cast<NodeKind>(found - kKindNames.begin());
}

Declaration parse_declaration(std::string_view node, std::string_view kind, std::string_view levels,
                              std::string_view range) try {
  Declaration declaration;
  if (!kind.empty()) declaration.kind = parse_kind(kind);
  if (!levels.empty()) {
    imply_kind(declaration, NodeKind::categorical, "levels");
    declaration.levels = parse_levels(levels);
  }
  if (!range.empty()) {
    imply_kind(declaration, NodeKind::continuous, "range");
    declaration.range = parse_range(range);
  }
  return declaration;
} catch (const InputError& error) {
  throw InputError(R"(node "{}": {})", node, error.what());
}

std::pair<std::string, Declaration> parse_node_flag(std::string_view text) {
  // Names and levels may hold colons themselves, so look for the kind between them.
  for (const std::string_view kind : kKindNames) {
    const std::size_t at = fmt::format("{}:", text).find(fmt::format(":{}:", kind));
    if (at == std::string::npos) continue;
    const std::string_view name = text.substr(0, at);
    const std::string_view rest = text.substr(std::min(text.size(), at + kind.size() + 2));
    return {std::string(name), kind == "continuous" ? parse_declaration(name, kind, "", rest)
                                                    : parse_declaration(name, kind, rest, "")};
  }
  throw InputError(
      R"(--node "{}": expected NAME:binary, NAME:categorical[:a,b,c] or NAME:continuous[:low,high])",
      text);
}

}  // namespace causalgan
