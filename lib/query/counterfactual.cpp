#include "query/counterfactual.h"
#include "core/error.h"

namespace causalgan {

std::vector<float> counterfactual_rows(const Controller& controller,
                                       std::span<const float> observed,
                                       const std::vector<Assignment>& interventions,
                                       std::uint64_t seed, std::int64_t first) {
  if (controller.model.is_soft()) {
    throw InputError(
        "the controller of --preset paper cannot infer the noise of what was observed. Leave out "
        "--rows, --data and --given, or train with the default preset.");
  }
  const Schema& schema = controller.model.schema;
  const std::size_t nodes = schema.size();
  const Constraints constraints(schema, {interventions, {}});
  std::vector<float> changed(observed.begin(), observed.end());
  std::vector<bool> affected(nodes);
  for (std::size_t n = 0; n < nodes; ++n) {
    const std::vector<int>& parents = schema[n].parents;
    const std::optional<float> set = constraints.set[n];
    affected[n] = set || std::ranges::any_of(parents, [&](int parent) { return affected[parent]; });
    if (set) {
      for (std::size_t i = n; i < changed.size(); i += nodes) changed[i] = *set;
    }
    if (set || !affected[n]) continue;
    const std::vector<Conditional> before = conditionals(controller, static_cast<int>(n), observed);
    const std::vector<Conditional> after = conditionals(controller, static_cast<int>(n), changed);
    for (std::size_t r = 0; r < before.size(); ++r) {
      const std::size_t row = r * nodes;
      if (std::ranges::all_of(parents,
                              [&](int p) { return changed[row + p] == observed[row + p]; }))
        continue;
      Random random = Random(seed, Purpose::abduction, 0, first + r).at(n);
      changed[row + n] = before[r].counterfactual(observed[row + n], after[r], random);
    }
  }
  return changed;
}

WorldSampler::WorldSampler(const Controller& controller, std::vector<Assignment> interventions,
                           const std::vector<Assignment>& evidence, std::uint64_t seed)
    : controller_(controller),
      interventions_(std::move(interventions)),
      seed_(seed),
      factual_(controller, {{}, evidence}, seed) {
  // A mixture's noise does not keep a value's rank, so its counterfactuals are inferred instead.
  const bool has_mixture = std::ranges::any_of(controller.model.schema, [&](const Variable& node) {
    return !node.is_discrete() && (controller.regressions || !has_spline(node));
  });
  if (evidence.empty() && !has_mixture) acted_.emplace(controller, Query{interventions_, {}}, seed);
}

Worlds WorldSampler::next(std::int64_t rows) {
  Worlds worlds{factual_.next(rows), {}};
  const std::int64_t first = std::exchange(taken_, taken_ + rows);
  worlds.counterfactual =
      acted_ ? acted_->next(rows)
             : counterfactual_rows(controller_, worlds.factual, interventions_, seed_, first);

  // A row that already has the values that the interventions set must stay as it is. The paper's
  // controller feeds unrounded outputs to children, so setting the rounded value would move them.
  const std::int64_t nodes = controller_.model.nodes();
  for (std::int64_t row = 0; row < rows * nodes; row += nodes) {
    const auto is_null = [&](const Assignment& set) {
      return worlds.factual[row + set.node] == set.value;
    };
    if (std::ranges::all_of(interventions_, is_null))
      std::copy_n(&worlds.factual[row], nodes, &worlds.counterfactual[row]);
  }
  return worlds;
}

}  // namespace causalgan
