#include "causalgan/scm/regression/terms.h"

#include <ATen/ops/empty.h>

#include <cmath>
#include <numeric>

#include "causalgan/core/text.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

/// The mean and the deviation, which is 1 for a constant.
std::pair<float, float> moments(const std::vector<float>& column) {
  const auto count = static_cast<double>(column.size());
  const double mean = std::accumulate(column.begin(), column.end(), 0.0) / count;
  double squares = 0;
  for (const float x : column) squares += (x - mean) * (x - mean);
  return {mean, squares > 0 ? std::sqrt(squares / count) : 1};
}

}  // namespace

std::vector<float> level_numbers(const Variable& node) {
  std::vector<float> numbers;
  for (const std::string& level : node.levels) {
    const std::optional<double> number = parse_number(level);
    if (!number || std::abs(*number) > 1e6) return {};
    numbers.push_back(static_cast<float>(*number));
  }
  return numbers.size() > 2 ? numbers : std::vector<float>();
}

Scm regression_frame(Schema schema, int node, std::vector<int> parents) {
  schema[node].parents = std::move(parents);
  return {{std::move(schema), {.node_layers = 0}}, {}};
}

FeatureList::FeatureList(const Scm& scm, int node, std::span<const float> values,
                         std::span<const int> left_out)
    : scm_(scm), node_(node), parents_(scm.model.schema[node].parents) {
  append({Feature::Kind::sum, {}, {1}});
  const Schema& schema = scm.model.schema;
  for (int p = 0; p < std::ssize(parents_); ++p) {
    if (std::ranges::count(left_out, parents_[p]) > 0) continue;
    const Variable& parent = schema[parents_[p]];
    std::vector<float> column;
    for (std::size_t i = parents_[p]; i < values.size(); i += schema.size())
      column.push_back(parent.is_discrete() ? values[i] : parent.winsorized(values[i]));
    add_parent(p, std::move(column));
  }
}

int FeatureList::append(Feature feature) {
  features_.push_back(std::move(feature));
  return static_cast<int>(parents_.size()) + size() - 1;
}

void FeatureList::add_axis(int parent, Feature feature, bool is_numeric, bool is_main) {
  const bool is_first = axes_.empty() || axes_.back().name.node != parents_[parent];
  const AxisName name{parents_[parent], is_first ? 0 : axes_.back().name.index + 1};
  axes_.push_back({name, append(std::move(feature)), is_numeric, is_main});
  lines_[{{name}}] = axes_.back().line;
}

void FeatureList::add_parent(int parent, std::vector<float> column) {
  using enum Feature::Kind;
  const Variable& node = scm_.model.schema[parents_[parent]];
  if (node.kind == NodeKind::binary) {
    add_axis(parent, {sum, {parent}, {2, -2 * moments(column).first}}, /*is_numeric=*/false);
  } else if (std::vector<float> numbers = level_numbers(node); !numbers.empty()) {
    for (float& x : column) x = numbers[static_cast<std::size_t>(x)];
    const auto [mean, deviation] = moments(column);
    for (float& number : numbers) number = (number - mean) / deviation;
    add_axis(parent, {lookup, {parent}, numbers}, /*is_numeric=*/true);
  } else if (node.is_discrete()) {
    for (int level = 0; level < node.features(); ++level)
      add_axis(parent, {match, {parent}, {static_cast<float>(level)}}, /*is_numeric=*/false);
  } else {
    add_continuous_parent(parent, std::move(column));
  }
}

void FeatureList::add_continuous_parent(int parent, std::vector<float> column) {
  using enum Feature::Kind;
  const Variable& node = scm_.model.schema[parents_[parent]];
  // An outlier's row tells nothing about the slope among the other values.
  for (const float end : {node.winsorized(-INFINITY), node.winsorized(INFINITY)}) {
    if (std::ranges::count(column, end) > 0) append({match, {parent}, {end}});
  }
  const auto [mean, deviation] = moments(column);
  add_axis(parent, {sum, {parent}, {1 / deviation, -mean / deviation}}, /*is_numeric=*/true,
           /*is_main=*/!node.traits.skewed);
  if (!node.traits.skewed) return;

  // The logarithm starts a tenth of a typical value below the range, so that zeros stay in reach.
  const float low = node.standardise(node.range.low);
  std::vector<float> above = column;
  std::erase_if(above, [&](float x) { return x <= low; });
  std::ranges::sort(above);
  const float origin = low - (above.empty() ? 1 : above[above.size() / 2] - low) / 10;
  for (float& x : column) x = std::log(std::max(x - origin, 1e-9F));
  const auto [log_mean, log_deviation] = moments(column);
  add_axis(parent, {logarithm, {parent}, {origin, 1 / log_deviation, -log_mean / log_deviation}},
           /*is_numeric=*/true);
}

void FeatureList::add_score(std::span<const float> weights) {
  Feature score{Feature::Kind::sum, std::vector<int>(size()), {weights.begin(), weights.end()}};
  std::iota(score.lines.begin(), score.lines.end(), static_cast<int>(parents_.size()));
  score.numbers.push_back(0);
  const AxisName name{-1 - node_, 0};
  axes_.push_back({name, append(std::move(score)), /*is_numeric=*/true, /*is_main=*/false});
  lines_[{{name}}] = axes_.back().line;
}

int FeatureList::line_of(const Term& term) {
  if (const auto known = lines_.find(term); known != lines_.end()) return known->second;
  Feature feature{Feature::Kind::product};
  if (const auto& [axis, kind, low, high] = term.front(); term.size() > 1) {
    for (const Factor& factor : term) feature.lines.push_back(line_of({factor}));
  } else if (kind == Factor::Kind::hinge) {
    feature = {Feature::Kind::hinge, {line_of({{axis}})}, {1, -low}};
  } else {
    feature = {Feature::Kind::band, {line_of({{axis}})}, {low, high}};
  }
  return lines_[term] = append(std::move(feature));
}

void FeatureList::add(const Terms& terms, int most) {
  const auto is_readable = [&](const Factor& factor) { return lines_.contains({{factor.axis}}); };
  for (const Term& term : terms) {
    if (size() < most && std::ranges::all_of(term, is_readable)) line_of(term);
  }
}

at::Tensor FeatureList::compute(std::span<const float> values) const {
  at::Tensor result = at::empty({size(), std::ssize(values) / scm_.model.nodes()}, at::kFloat);
  compute_features(scm_, node_, {.features = features_}, values, floats_of(result));
  return result;
}

}  // namespace causalgan
