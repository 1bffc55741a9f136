#include "causalgan/scm/query/counterfactual.h"
#include "causalgan/causalgan.h"
#include "causalgan/scm/query/changes.h"
#include "causalgan/scm/query/twin_network.h"

namespace causalgan {
namespace {

/// Writes into `natural` what a node would have been with its parents as they are in `changed`.
void predict_again(const Scm& scm, const MixedGraph& graph, int n, std::span<const float> observed,
                   std::span<const float> changed, std::span<float> natural, std::uint64_t seed,
                   std::int64_t first) {
  const Variable& node = scm.model.schema[n];
  const std::size_t nodes = graph.size();
  std::vector<float> inputs;
  if (!node.proxies.empty()) {
    inputs.assign(changed.begin(), changed.end());
    for (const int mate : graph.district(n, graph.all(), /*up_to_node=*/true)) {
      if (!std::ranges::binary_search(node.proxies, mate)) continue;
      for (std::size_t i = mate; i < inputs.size(); i += nodes) inputs[i] = natural[i];
    }
  }
  const std::vector<Conditional> before = conditionals(scm, n, observed);
  const std::vector<Conditional> after = conditionals(scm, n, inputs.empty() ? changed : inputs);
  for (std::size_t r = 0; r < before.size(); ++r) {
    const std::size_t row = r * nodes;
    if (std::ranges::all_of(graph.parents[n],
                            [&](int p) { return changed[row + p] == observed[row + p]; }))
      continue;
    Random random = Random(seed, Purpose::abduction, 0, first + r).at(n);
    natural[row + n] = before[r].counterfactual(observed[row + n], after[r], random);
  }
}

}  // namespace

std::vector<float> counterfactual_rows(const Scm& scm, std::span<const float> observed,
                                       const std::vector<Assignment>& interventions,
                                       std::uint64_t seed, std::int64_t first,
                                       std::span<const Change> changes) {
  if (scm.model.is_paper_wgan()) {
    throw InputError(
        "the controller of --preset paper cannot infer the noise of what was observed. Leave out "
        "--rows, --data, --given, --keep, shifts and draws, or train with the default preset.");
  }
  const Schema& schema = scm.model.schema;
  const std::size_t nodes = schema.size();
  const Constraints constraints(schema, {interventions, {}});
  const MixedGraph graph = mixed_graph_of(schema);
  std::vector<float> changed(observed.begin(), observed.end());
  // The values that acted nodes would have had, which still tell of their hidden causes.
  std::vector<float> natural = changed;
  std::vector<bool> affected(nodes);
  for (std::size_t n = 0; n < nodes; ++n) {
    const std::optional<float> set = constraints.set[n];
    const auto change = std::ranges::find(changes, static_cast<int>(n), &Change::node);
    const bool is_reached =
        std::ranges::any_of(graph.parents[n], [&](int parent) { return affected[parent]; });
    affected[n] = set || change != changes.end() || is_reached;
    if (!affected[n]) continue;
    if (is_reached && (!set || !schema[n].siblings.empty()))
      predict_again(scm, graph, static_cast<int>(n), observed, changed, natural, seed, first);
    for (std::size_t r = 0, i = n; i < changed.size(); ++r, i += nodes) {
      changed[i] = set.value_or(natural[i]);
      if (change == changes.end()) continue;
      changed[i] = apply_change(*change, schema[n],
                                change->kind == Change::Kind::keep ? observed[i] : natural[i],
                                Random(seed, Purpose::abduction, 0, first + r).at(nodes + n));
    }
  }
  return changed;
}

WorldSampler::WorldSampler(const Scm& scm, std::vector<Assignment> interventions,
                           const std::vector<Assignment>& evidence, std::uint64_t seed,
                           std::vector<Change> changes)
    : scm_(scm),
      interventions_(std::move(interventions)),
      changes_(std::move(changes)),
      seed_(seed),
      factual_(scm, {{}, evidence}, seed) {
  // A mixture's noise does not keep a value's rank, so its counterfactuals are inferred instead.
  const bool has_mixture = std::ranges::any_of(scm.model.schema, [&](const Variable& node) {
    return !node.is_discrete() && (scm.regressions || !has_spline(node));
  });
  const Query action{interventions_, {}, changes_};
  if (evidence.empty() && !has_mixture && !needs_twin_network(scm.model.schema, action))
    acted_.emplace(scm, action, seed);
}

Worlds WorldSampler::next(std::int64_t rows) {
  Worlds worlds{factual_.next(rows), {}};
  const std::int64_t first = std::exchange(taken_, taken_ + rows);
  worlds.counterfactual =
      acted_ ? acted_->next(rows)
             : counterfactual_rows(scm_, worlds.factual, interventions_, seed_, first, changes_);
  if (!acted_) return worlds;

  // A row that already has the values that the interventions set must stay as it is. The paper's
  // SCM feeds unrounded outputs to children, so setting the rounded value would move them.
  const std::int64_t nodes = scm_.model.nodes();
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
