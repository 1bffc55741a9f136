#include "causalgan/data/tables/schema.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "causalgan/core/dates.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/text.h"

namespace causalgan {

void Variable::take_place_of(const CausalGraph::Node& node) {
  name = node.name;
  conditions_image = node.conditions_image;
  siblings = node.siblings;
  proxies = node.proxies;
  parents.clear();
  std::ranges::merge(node.parents, node.proxies, std::back_inserter(parents));
}

std::string twin_key(std::string_view level) {
  std::string key = fold_name(level);
  key.erase(std::ranges::unique(key, [](char a, char b) { return a == ' ' && b == ' '; }).begin(),
            key.end());
  if (key.size() > 1 && key.ends_with('.')) key.pop_back();
  return key;
}

std::optional<double> Variable::number_in(std::string_view text) const {
  return traits.is_date ? parse_date(text) : parse_number(text);
}

std::string Variable::spell(double number) const {
  return traits.is_date ? format_date(number, number != std::floor(number))
                        : fmt::to_string(number);
}

std::string Variable::respell(std::string_view text) const {
  return is_discrete() ? format(parse(text).value_or(0)) : spell(number_in(text).value_or(0));
}

std::optional<float> Variable::parse(std::string_view text) const {
  if (const auto exact = std::ranges::find(levels, text); exact != levels.end()) {
    return exact - levels.begin();
  }
  const std::optional<double> number = number_in(text);
  // A binary node that gained a level for missing values is categorical, but it still accepts all
  // the spellings of a binary node.
  const bool was_binary =
      levels.size() == 3 && levels[0] == "0" && levels[1] == "1" && levels[2] == kMissingLevel;
  if (kind == NodeKind::binary || was_binary) {
    const std::string word = to_lower(text);
    if (number == 1 || word == "true" || word == "yes") return 1;
    if (number == 0 || number == -1 || word == "false" || word == "no") return 0;
    return std::nullopt;
  }
  if (!number) {
    const std::string key = twin_key(text);
    const auto twin = std::ranges::find(levels, key, twin_key);
    if (twin == levels.end() || std::ranges::count(levels, key, twin_key) > 1) return std::nullopt;
    return twin - levels.begin();
  }
  if (kind == NodeKind::continuous) return standardise(*number);
  if (is_code(text) && std::abs(*number) >= 0x1p53)
    return std::nullopt;  // A double drops digits of it.
  // "2.0" is the level "2", and only if there is none, a code such as "02".
  auto equal = std::ranges::find_if(levels, [&](const std::string& level) {
    return !is_code(level) && parse_number(level) == number;
  });
  if (equal == levels.end()) equal = std::ranges::find(levels, number, parse_number);
  if (equal == levels.end()) return std::nullopt;
  return equal - levels.begin();
}

std::optional<double> Variable::exact_number(float value) const {
  for (const std::vector<double>* numbers : {&traits.masses, &traits.outliers}) {
    for (const double x : *numbers) {
      if (standardise(x) == value) return x;
    }
  }
  return std::nullopt;
}

std::string Variable::format(float value, int digits) const {
  if (is_discrete()) return levels[static_cast<std::size_t>(value)];
  if (traits.is_date)
    return format_date(exact_number(value).value_or(mean + scale * clamp(value)), traits.step == 0);
  if (const std::optional<double> exact = exact_number(value)) return fmt::to_string(*exact + 0.0);
  const double x = mean + scale * value;
  if (traits.step > 0)
    return fmt::to_string(
        step_value(std::round((mean + scale * clamp(value) - range.low) / traits.step)) + 0.0);
  // A skewed node's small values need more decimals than its scale suggests, as far as a float
  // beside its mean has them.
  const double size =
      traits.skewed ? std::min(std::max(std::abs(x), std::abs(mean) / 100), scale) : scale;
  int places = digits - static_cast<int>(std::floor(std::log10(size > 0 ? size : scale)));
  if (decimals >= 0) places = std::min(places, decimals);
  const double unit = std::pow(10.0, std::abs(places));
  const double rounded = places >= 0 ? std::round(x * unit) / unit : std::round(x / unit) * unit;
  // Adding 0.0 turns a negative zero into a positive one, so that "-0" is never written.
  return fmt::format("{}", std::clamp(rounded, range.low, range.high) + 0.0);
}

std::string Variable::describe() const {
  if (kind == NodeKind::binary) return "binary";
  if (kind == NodeKind::categorical) return fmt::format("categorical ({})", list_some(levels));
  if (traits.is_date)
    return fmt::format("continuous (dates from {} to {})", format_date(range.low, false),
                       format_date(range.high, false));
  if (traits.only_masses && traits.outliers.empty())
    return fmt::format("continuous (only {})", fmt::join(traits.masses, ", "));
  std::string text = fmt::format("continuous ({} to {}", range.low, range.high);
  if (traits.step > 0)
    text += traits.step == 1 ? "; whole numbers" : fmt::format("; in steps of {}", traits.step);
  if (!traits.masses.empty())
    text += fmt::format("; often exactly {}", fmt::join(traits.masses, ", "));
  if (traits.skewed) text += "; skewed";
  if (traits.heavy_tailed) text += "; heavy tails";
  if (traits.clustered) text += "; in clusters";
  if (!traits.outliers.empty()) text += "; " + count_of(std::ssize(traits.outliers), "outlier");
  return text + ")";
}

std::vector<std::string> variable_names(const Schema& schema) {
  std::vector<std::string> names;
  for (const Variable& variable : schema) names.push_back(variable.name);
  return names;
}

std::vector<int> shown_nodes(const Schema& schema) {
  std::vector<int> nodes = all_nodes(schema);
  std::erase_if(nodes, [&](int n) { return !schema[n].conditions_image; });
  return nodes;
}

bool has_hidden_causes(const Schema& schema) {
  return std::ranges::any_of(schema, [](const Variable& node) { return !node.siblings.empty(); });
}

void relate_roots(Schema& schema, const std::vector<std::vector<int>>& sets) {
  for (const std::vector<int>& set : sets) {
    for (auto root = set.begin(); root != set.end(); ++root)
      schema[*root].parents = schema[*root].proxies = {set.begin(), root};
  }
}

std::vector<std::vector<int>> related_roots(const Schema& schema) {
  std::map<int, std::vector<int>> by_first;
  for (const int n : all_nodes(schema)) {
    if (!schema[n].is_related_root()) continue;
    (by_first[schema[n].proxies.front()] = schema[n].proxies).push_back(n);
  }
  std::vector<std::vector<int>> sets;
  sets.reserve(by_first.size());
  for (const auto& [first, set] : by_first) sets.push_back(set);
  return sets;
}

MixedGraph graph_with_related_roots(const Schema& schema) {
  MixedGraph graph = mixed_graph_of(schema);
  for (const std::vector<int>& set : related_roots(schema)) {
    for (const int root : set) std::erase(graph.siblings[root] = set, root);
  }
  return graph;
}

MixedGraph mixed_graph_of(const Schema& schema) {
  MixedGraph graph{variable_names(schema), {}, {}};
  for (const Variable& node : schema) {
    std::erase_if(graph.parents.emplace_back(node.parents),
                  [&](int parent) { return std::ranges::binary_search(node.proxies, parent); });
    graph.siblings.push_back(node.siblings);
  }
  return graph;
}

CausalGraph causal_graph_of(const Schema& schema) {
  const MixedGraph graph = mixed_graph_of(schema);
  std::map<std::string, Declaration> nodes;
  std::vector<CausalGraph::Edge> edges;
  std::vector<CausalGraph::Edge> bidirected;
  for (int n = 0; const std::string& name : graph.names) {
    nodes[name];
    for (const int parent : graph.parents[n]) edges.emplace_back(graph.names[parent], name);
    for (const int sibling : graph.siblings[n++])
      bidirected.emplace_back(graph.names[sibling], name);
  }
  return {"the graph", nodes, edges, bidirected};
}

std::vector<int> all_nodes(const Schema& schema) {
  std::vector<int> nodes(schema.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

std::vector<int> feature_offsets(const Schema& schema) {
  std::vector<int> offsets = {0};
  for (const Variable& variable : schema) offsets.push_back(offsets.back() + variable.features());
  return offsets;
}

std::vector<float> encode_rows(const Schema& schema, std::span<const float> values) {
  std::vector<float> features(values.size() / schema.size() * feature_offsets(schema).back());
  float* out = features.data();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Variable& variable = schema[i % schema.size()];
    variable.encode(values[i], out);
    out += variable.features();
  }
  return features;
}

}  // namespace causalgan
