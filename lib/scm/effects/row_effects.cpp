#include "causalgan/scm/effects/row_effects.h"

#include <numeric>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/mechanisms/regression.h"
#include "causalgan/scm/query/changes.h"
#include "causalgan/scm/query/conditional.h"
#include "causalgan/scm/query/intervals.h"
#include "causalgan/scm/regression/large_fit.h"
#include "causalgan/scm/regression/missing_values.h"

namespace causalgan {
namespace {

bool sets(const Query& world, int node) {
  return std::ranges::count(world.interventions, node, &Assignment::node) > 0;
}

double mean_of(std::span<const double> numbers) {
  return std::reduce(numbers.begin(), numbers.end()) / static_cast<double>(numbers.size());
}

}  // namespace

RowEffects::RowEffects(const Scm& scm, const Query& query, const Query& against, Target target)
    : scm_(scm), worlds_{query, against}, target_(std::move(target)) {
  const Schema& schema = scm.model.schema;
  if (scm.model.is_paper_wgan())
    throw InputError("the controller of --preset paper cannot give effects for rows");
  target_.node = target_.nodes().front();
  const Variable& outcome = schema[target_.node];
  if (std::ranges::count(target_.nodes(), target_.node) < std::ssize(target_.nodes()))
    throw InputError("effects for rows are about one node at a time");
  std::vector<int> acted = query.acted_nodes();
  std::ranges::copy(against.acted_nodes(), std::back_inserter(acted));
  if (std::ranges::count(acted, target_.node) > 0)
    throw InputError(R"(the action changes "{}" itself. Ask about a node that it causes.)",
                     outcome.name);

  const MixedGraph graph = mixed_graph_of(schema);
  const NodeSet reached = graph.descendants(graph.set_of(acted));
  if (!reached[target_.node])
    throw InputError(R"(no path leads from the action to "{}", so every row's effect is 0)",
                     outcome.name);
  NodeSet needed = graph.set_of(std::array{target_.node});
  for (int n = target_.node; n >= 0; --n) {
    if (!needed[n] || (sets(query, n) && sets(against, n))) continue;
    if (!reached[n]) {
      inputs_.insert(inputs_.begin(), n);
      continue;
    }
    const std::vector<int>& proxies = schema[n].proxies;
    if (!schema[n].siblings.empty() ||
        std::ranges::any_of(proxies, [&](int p) { return reached[p]; }))
      throw InputError(R"(effects for rows cannot be given, as "{}" has a hidden cause)",
                       schema[n].name);
    if (n != target_.node) drawn_.insert(drawn_.begin(), n);
    for (const int parent : schema[n].parents) needed[parent] = true;
  }
}

void RowEffects::refit_on_halves(const ObservedRows& data) {
  constexpr std::size_t kHalves = 8;
  const Schema& schema = scm_.model.schema;
  std::vector<int> nodes = drawn_;
  nodes.push_back(target_.node);
  if (count_replicates(scm_) == 0 || has_missing_values(data.labels) ||
      std::ranges::any_of(nodes, [&](int n) { return is_large_node(schema, n); }))
    return;
  const std::vector<std::int64_t> used = some_rows(data.labels.rows(), 40'000);
  share_in_halves_ = static_cast<double>(used.size()) / static_cast<double>(data.labels.rows());
  halves_.assign(kHalves, scm_);
  in_parallel(kHalves, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t h = begin; h < end; ++h) {
      std::vector<std::int64_t> rows = used;
      std::erase_if(rows, [&](std::int64_t r) {
        return (Random(h / 2).at(data.groups.empty() ? r : data.groups[r]).bits() + h) % 2 == 0;
      });
      if (rows.size() < 10) continue;
      const ObservedRows half = select_rows(schema, data.view(), rows);
      const auto regressions = std::make_shared<Regressions>(*scm_.regressions);
      ChosenTerms chosen(schema.size());
      for (const int n : nodes) {
        (*regressions)[n] =
            with_replicates(scm_, n, half.labels, fit_node(scm_, n, half.view(), chosen),
                            RegressionFitOptions().with(half));
      }
      halves_[h].regressions = regressions;
    }
  });
}

std::vector<double> RowEffects::expected(const Scm& scm, const Query& world,
                                         std::vector<float> values, int draws,
                                         std::uint64_t seed) const {
  const Schema& schema = scm.model.schema;
  const std::size_t nodes = schema.size();
  for (const Assignment& set : world.interventions) {
    for (std::size_t i = set.node; i < values.size(); i += nodes) values[i] = set.value;
  }
  for (const int n : drawn_) {
    if (sets(world, n)) continue;
    const auto change = std::ranges::find(world.changes, n, &Change::node);
    for (std::size_t r = 0; const Conditional& conditional : conditionals(scm, n, values)) {
      // All rows have the same noise, so a row's effect does not depend on its place.
      Random random = Random(seed, Purpose::evidence, n, r % draws);
      const float natural = conditional.draw({}, random);
      values[r++ * nodes + n] = change == world.changes.end()
                                    ? natural
                                    : apply_change(*change, schema[n], natural, random.at(0));
    }
  }
  const Allowed allowed = Constraints(schema, {{}, target_.conditions}).nodes[target_.node];
  const Variable& outcome = schema[target_.node];
  std::vector<double> numbers;
  numbers.reserve(outcome.levels.size());
  for (const std::string& level : outcome.levels)
    numbers.push_back(parse_number(level).value_or(0));
  std::vector<double> means;
  for (const Conditional& conditional : conditionals(scm, target_.node, values)) {
    means.push_back(!target_.conditions.empty() ? conditional.mass(allowed)
                    : outcome.is_discrete()
                        ? std::inner_product(numbers.begin(), numbers.end(),
                                             conditional.probabilities().begin(), 0.0)
                        : outcome.scale * conditional.mean());
  }
  return means;
}

std::vector<double> RowEffects::differences(const Scm& scm, std::span<const float> values,
                                            int draws, std::uint64_t seed) const {
  const std::size_t nodes = scm.model.nodes();
  std::vector<float> copies;
  for (std::size_t i = 0; i < values.size() / nodes * draws; ++i)
    std::ranges::copy(values.subspan(i / draws * nodes, nodes), std::back_inserter(copies));
  std::vector<double> effects = expected(scm, worlds_[0], copies, draws, seed);
  std::ranges::transform(effects, expected(scm, worlds_[1], copies, draws, seed), effects.begin(),
                         std::minus());
  return effects;
}

std::vector<RowEffect> RowEffects::of(std::span<const float> values, std::uint64_t seed) const {
  const int draws = drawn_.empty() ? 1 : 1000;
  const int few = drawn_.empty() ? 1 : 12;  // Replicates share their noise, which then cancels.
  const std::int64_t at_once = drawn_.empty() ? 1024 : 64;
  const std::int64_t nodes = scm_.model.nodes();
  std::vector<RowEffect> effects(values.size() / nodes);
  in_parallel((std::ssize(effects) + at_once - 1) / at_once, [&](std::int64_t begin,
                                                                 std::int64_t end) {
    Scm replicate = scm_;
    for (std::int64_t first = begin * at_once; first < end * at_once; first += at_once) {
      const std::int64_t rows = std::min(at_once, std::ssize(effects) - first);
      const std::span<const float> block = values.subspan(first * nodes, rows * nodes);
      const std::vector<double> drawn = differences(scm_, block, draws, seed);
      const auto add_shifts = [&](const Scm& other, std::vector<std::vector<double>>& shifts) {
        const std::vector<double> again = differences(other, block, few, seed);
        for (std::int64_t r = 0; r < rows; ++r) {
          shifts[r].push_back(mean_of(std::span(again).subspan(r * few, few)) -
                              mean_of(std::span(drawn).subspan(r * draws, few)));
        }
      };
      std::vector<std::vector<double>> shifts(rows);
      for (replicate.replicate = 1; replicate.replicate <= count_replicates(scm_);
           ++replicate.replicate)
        add_shifts(replicate, shifts);
      std::vector<std::vector<double>> of_halves(rows);
      for (const Scm& half : halves_) add_shifts(half, of_halves);
      for (std::int64_t r = 0; r < rows; ++r) {
        const std::span own = std::span(drawn).subspan(r * draws, draws);
        const double value = mean_of(own);
        double squares = 0;
        for (const double effect : own) squares += (effect - value) * (effect - value);
        const Estimate estimate{value, std::sqrt(squares) / draws, false, {}};
        std::optional<Range> interval = interval_of(estimate, shifts[r], 0);
        // A half's estimate differs from the whole's by as much as that does from the truth.
        for (double& shift : of_halves[r]) shift *= std::sqrt(share_in_halves_);
        if (const auto other = interval_of(estimate, of_halves[r], 0); other && interval)
          interval = {std::min(interval->low, other->low), std::max(interval->high, other->high)};
        effects[first + r] = {value, interval};
      }
    }
  });
  return effects;
}

}  // namespace causalgan
