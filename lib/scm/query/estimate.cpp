#include "causalgan/scm/query/estimate.h"
#include <numeric>
#include "causalgan/causalgan.h"
#include "causalgan/scm/query/twin_mechanisms.h"
#include "causalgan/scm/query/weighting.h"

namespace causalgan {
namespace {

double root_sum_of_squares(const std::vector<double>& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

[[noreturn]] void refuse_evidence(const Schema& schema, const Query& query) {
  throw InputError(R"(no sample meets "{}". Use fewer --given flags, or more --samples.)",
                   describe_query(schema, query));
}

/// Estimates the ratio of two sums over the same samples, with its standard error. `total` is the
/// sum of `below`.
Estimate ratio_of_sums(std::vector<double> above, const std::vector<double>& below, double total) {
  const double value = std::reduce(above.begin(), above.end()) / total;
  for (std::size_t i = 0; i < above.size(); ++i) above[i] = (above[i] - value * below[i]) / total;
  return {value, root_sum_of_squares(above), false, std::move(above)};
}

}  // namespace

std::vector<int> Target::nodes() const {
  std::vector<int> all;
  std::ranges::transform(conditions, std::back_inserter(all), &Assignment::node);
  return all.empty() ? std::vector{node} : all;
}

// A probability is computed as the mass of the evidence and the target together, divided by the
// mass of the evidence. A rare target is therefore estimated as well as a common one.
Estimate estimate(const Scm& scm, const Query& query, const Target& target,
                  const Sampling& sampling) {
  constexpr std::int64_t kRowsAtOnce = 4096;
  const Schema& schema = scm.model.schema;
  if (needs_twin_network(schema, query)) {
    const Scm twin = twin_scm(scm, query, target.nodes());
    const TwinNetwork& twin_network = twin.twin_mechanisms->twin_network();
    Target placed{target.conditions, twin_network.places[target.nodes().front()]};
    for (Assignment& condition : placed.conditions)
      condition.node = twin_network.places[condition.node];
    return estimate(twin, twin_network.query, placed, sampling);
  }
  const bool is_mean = target.conditions.empty();
  Query joint = query;
  for (const Assignment& condition : target.conditions) {
    const Variable& node = schema[condition.node];
    if (node.is_discrete() || condition.relation != Relation::equal) {
      joint.evidence.push_back(condition);
      continue;
    }
    if (!node.has_probability(condition.value)) {
      throw InputError(
          R"("{}" is continuous, so one value has no probability. Ask for a range, or name it alone for its mean.)",
          node.name);
    }
    // As a range, a value between two steps gets no probability.
    for (const Relation relation : {Relation::at_least, Relation::at_most})
      joint.evidence.push_back({condition.node, condition.value, condition.spelling, relation});
  }
  const Weighting given(scm, query, sampling.seed);
  const Weighting both(scm, joint, sampling.seed);
  if (const auto part =
          is_mean ? std::nullopt
                  : Enumeration::of(scm, both.constraints(), sampling.most_combinations)) {
    const auto whole = Enumeration::of(scm, given.constraints(), sampling.most_combinations);
    if (whole && whole->mass() > 0)
      return {std::min(part->mass() / whole->mass(), 1.0), 0, true, {}};
  }

  std::vector<double> above;
  std::vector<double> below;
  const Variable& node = schema[target.node];
  for (std::int64_t first = 0; first < sampling.samples; first += kRowsAtOnce) {
    const std::int64_t rows = std::min(kRowsAtOnce, sampling.samples - first);
    const auto [values, weights] =
        given.draw(first, rows, std::span(&target.node, is_mean ? 1 : 0));
    below.insert(below.end(), weights.begin(), weights.end());
    if (!is_mean) std::ranges::copy(both.draw(first, rows, {}).weights, std::back_inserter(above));
    for (std::int64_t r = 0; r < rows && is_mean; ++r) {
      above.push_back(weights[r] *
                      (node.mean + node.scale * values[r * schema.size() + target.node]));
    }
  }
  const double total = std::reduce(below.begin(), below.end());
  if (!(total > 0)) refuse_evidence(schema, query);
  Estimate result = ratio_of_sums(std::move(above), below, total);
  if (!is_mean) result.value = std::min(result.value, 1.0);
  return result;
}

Estimate difference(const Estimate& first, const Estimate& second) {
  std::vector<double> influences = first.influences;
  influences.resize(std::max(influences.size(), second.influences.size()));
  for (std::size_t i = 0; i < second.influences.size(); ++i) influences[i] -= second.influences[i];
  return {first.value - second.value, root_sum_of_squares(influences),
          first.is_exact && second.is_exact, std::move(influences)};
}

}  // namespace causalgan
