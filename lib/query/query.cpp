#include "query/query.h"

#include <fmt/ranges.h>

#include <cmath>
#include <map>

#include "core/error.h"
#include "core/log.h"
#include "core/text.h"

namespace causalgan {
namespace {

/// Names and levels may both hold '=', so try each one in turn.
std::pair<int, std::string_view> split_assignment(const Schema& schema, std::string_view flag,
                                                  std::string_view text) {
  if (text.find('=') == std::string_view::npos) {
    throw InputError(R"({} "{}": expected NAME=VALUE)", flag, text);
  }
  for (auto at = text.find('='); at != std::string_view::npos; at = text.find('=', at + 1)) {
    for (int n = 0; n < std::ssize(schema); ++n) {
      if (schema[n].name == trim(text.substr(0, at))) return {n, trim(text.substr(at + 1))};
    }
  }
  const std::string_view name = trim(text.substr(0, text.find('=')));
  throw InputError(R"({} {}: the graph has no node "{}". Did you mean "{}"?)", flag, text, name,
                   nearest_name(name, variable_names(schema)));
}

Assignment parse_assignment(const Schema& schema, std::string_view flag, std::string_view text) {
  const auto [n, spelling] = split_assignment(schema, flag, text);
  const Variable& node = schema[n];
  const std::optional<float> value = node.parse(spelling);
  if (!value || !std::isfinite(*value)) {
    throw InputError(R"({} {}: "{}" is not a value of "{}", which is {})", flag, text, spelling,
                     node.name, node.kind == NodeKind::binary ? "0 or 1" : node.describe());
  }
  if (node.is_discrete()) return {n, *value, node.format(*value)};
  return {n, *value, fmt::format("{}", parse_number(spelling).value_or(0))};
}

}  // namespace

Query parse_query(const Schema& schema, std::span<const std::string> interventions,
                  std::span<const std::string> evidence) {
  std::map<int, std::pair<float, std::string>> earlier;  // by node: its value and its flag
  const auto add = [&](std::vector<Assignment>& list, std::string_view flag,
                       const std::string& text) {
    Assignment assignment = parse_assignment(schema, flag, text);
    const auto [entry, is_new] =
        earlier.try_emplace(assignment.node, assignment.value, fmt::format("{} {}", flag, text));
    if (entry->second.first != assignment.value) {
      throw InputError("{} {} contradicts {}", flag, text, entry->second.second);
    }
    if (is_new) list.push_back(std::move(assignment));
  };
  Query query;
  for (const std::string& text : interventions) add(query.interventions, "--do", text);
  for (const std::string& text : evidence) add(query.evidence, "--given", text);

  for (const auto& [n, value, spelling] : query.evidence) {
    if (schema[n].is_discrete()) continue;
    throw InputError(R"(--given works on binary and categorical nodes, but "{}" is continuous. )"
                     "--do can set it.",
                     schema[n].name);
  }
  for (const auto& [n, value, spelling] : query.interventions) {
    const Variable& node = schema[n];
    if (!node.is_discrete() && node.clamp(value) != value) {
      log_warning(R"({} is outside what the model saw of "{}", which is {}: it must extrapolate)",
                  spelling, node.name, node.describe());
    }
  }
  return query;
}

std::string describe_query(const Schema& schema, const Query& query) {
  std::vector<std::string> parts;
  parts.reserve(query.interventions.size() + query.evidence.size());
  for (const Assignment& set : query.interventions) {
    parts.push_back(fmt::format("do {}={}", schema[set.node].name, set.spelling));
  }
  for (const Assignment& seen : query.evidence) {
    parts.push_back(fmt::format("given {}={}", schema[seen.node].name, seen.spelling));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace causalgan
