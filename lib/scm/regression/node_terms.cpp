#include "causalgan/scm/regression/node_terms.h"

#include <ATen/TensorOperators.h>

#include <cmath>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/regression/term_search.h"

namespace causalgan {
namespace {

/// The values that are no point masses and no outliers, as they are or as logarithms, whichever a
/// linear regression finds more likely.
Response body_of(const Variable& node, const at::Tensor& column, const at::Tensor& weights,
                 const at::Tensor& features) {
  at::Tensor is_body = column.ge(node.standardise(node.range.low))
                           .logical_and(column.le(node.standardise(node.range.high)));
  for (const double mass : node.traits.masses)
    is_body.logical_and_(column.ne(node.standardise(mass)));
  Response plain{column.to(at::kDouble), is_body * weights};
  if (!node.traits.skewed) return plain;
  const at::Tensor logs = (plain.values - Mixture(node, {}).origin()).clamp_min(1e-30).log();
  Response logarithmic{logs, plain.weights};
  const auto mean_log = (logs.dot(plain.weights) / plain.weights.sum()).item<double>();
  return std::log(Glm(features, logarithmic).dispersion / Glm(features, plain).dispersion) / 2 +
                     mean_log <
                 0
             ? logarithmic
             : plain;
}

}  // namespace

Terms choose_node_terms(FeatureList& linear, const Schema& schema, int node,
                        const RowsView& table) {
  constexpr std::int64_t kFewestRows = 20;
  const Variable& own = schema[node];
  const std::span<const float> values = table.values;
  std::vector<float> numbers;
  for (std::size_t i = node; i < values.size(); i += schema.size()) numbers.push_back(values[i]);
  const at::Tensor column = to_tensor(numbers, {-1}, at::kCPU);

  const at::Tensor weights = table.weight_tensor(column.numel());
  std::vector<float> events;
  for (std::size_t k = own.kind == NodeKind::binary ? 1 : 0; k < own.levels.size(); ++k)
    events.push_back(static_cast<float>(k));
  for (const double mass : own.traits.masses) events.push_back(own.standardise(mass));
  std::vector<Response> responses;
  for (const float event : events) {
    const std::int64_t count = std::ranges::count(numbers, event);
    // Of many levels, at most 12 are frequent enough.
    if (count < std::max(kFewestRows, events.size() > 4 ? std::ssize(numbers) / 12 : 0)) continue;
    responses.push_back({column.eq(event).to(at::kDouble), weights, /*is_binary=*/true});
  }
  if (!own.is_discrete() && !own.traits.only_masses)
    responses.push_back(body_of(own, column, weights, linear.compute(values)));
  Terms terms;
  for (const Response& response : responses)
    std::ranges::copy(choose_terms_with_score(linear, values, response, table.groups),
                      std::back_inserter(terms));
  return terms;
}

}  // namespace causalgan
