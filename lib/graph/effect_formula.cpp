#include "causalgan/graph/effect_formula.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "causalgan/core/text.h"

namespace causalgan {
namespace {

/// Spells estimands. A summed node gets a prime for each other use of its name that it would hide.
class FormulaWriter {
 public:
  FormulaWriter(const MixedGraph& graph, const NodeSet& in_use)
      : graph_(graph), uses_(in_use.begin(), in_use.end()) {}

  std::string sum_over(const std::vector<int>& nodes, const std::vector<std::string>& terms) const {
    const std::string product = terms.empty() ? "1" : fmt::to_string(fmt::join(terms, " * "));
    return nodes.empty() ? product : fmt::format("sum_{{{}}} [{}]", list(nodes), product);
  }

  std::string spell(const Estimand& estimand) {
    if (estimand.factors.empty())
      return fmt::format("P({}{}{})", list({estimand.node}), estimand.reads.empty() ? "" : " | ",
                         list(estimand.reads));
    std::vector<int> summed;
    for (const auto& [factor, is_summed] : estimand.factors) {
      if (is_summed) ++uses_[summed.emplace_back(factor->node)];
    }
    std::vector<std::string> terms;
    terms.reserve(estimand.factors.size() + 1);
    for (const Estimand::Factor& factor : estimand.factors)
      terms.push_back(spell(*factor.estimand));
    const std::string below = sum_over(summed, terms);
    terms.push_back(spell(*estimand.inner));
    const std::string above = sum_over(summed, terms);
    for (const int n : summed) --uses_[n];
    return estimand.is_ratio() ? fmt::format("({} / {})", above, below) : above;
  }

 private:
  std::string list(const std::vector<int>& nodes) const {
    std::vector<std::string> names;
    names.reserve(nodes.size());
    for (const int n : nodes) names.push_back(graph_.names[n] + std::string(uses_[n] - 1, '\''));
    return fmt::to_string(fmt::join(names, ", "));
  }

  const MixedGraph& graph_;
  std::vector<int> uses_;
};

struct IdentifiedEffect {
  NodeSet set;    // the actions, and the conditions that may as well be set
  NodeSet given;  // the other conditions
  Identification mechanisms;

  IdentifiedEffect(const MixedGraph& graph, const NodeSet& outcomes, NodeSet actions,
                   NodeSet conditions)
      : set(std::move(actions)), given(std::move(conditions)) {
    for (const int n : settable_conditions(graph, outcomes, set, given)) {
      set[n] = true;
      given[n] = false;
    }
    NodeSet asked = outcomes;
    for (int n = 0; n < graph.size(); ++n) asked[n] = outcomes[n] || given[n];
    NodeSet unset = set;
    unset.flip();
    mechanisms = identify_mechanisms(graph, graph.ancestors(asked, unset),
                                     graph.ancestors(asked, graph.all()));
  }
};

std::string names_of(const MixedGraph& graph, const std::vector<int>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const int n : nodes) names.push_back(graph.names[n]);
  return list_some(names, 6);
}

/// Returns the graph with a new node between `cause` and its child `effect`, under an empty name.
MixedGraph with_mediator(MixedGraph graph, int cause, int effect) {
  for (auto* lists : {&graph.parents, &graph.siblings}) {
    for (std::vector<int>& nodes : *lists) {
      for (int& n : nodes) n += n >= effect ? 1 : 0;
    }
    lists->emplace(lists->begin() + effect);
  }
  graph.names.emplace(graph.names.begin() + effect);
  graph.parents[effect] = {cause};
  std::ranges::replace(graph.parents[effect + 1], cause, effect);
  return graph;
}

/// Carries a set over to a graph that may have gained a mediator.
NodeSet in_graph(const MixedGraph& graph, NodeSet nodes) {
  const auto added = std::ranges::find(graph.names, "");
  if (added != graph.names.end())
    nodes.insert(nodes.begin() + (added - graph.names.begin()), false);
  return nodes;
}

}  // namespace

std::string explain_hedge(const MixedGraph& graph, const Hedge& hedge,
                          const std::function<bool(const MixedGraph&)>& is_identifiable) {
  constexpr std::size_t kMostTried = 30;
  const NodeSet tangle = graph.set_of(hedge.tangle);
  std::vector<int> acted;
  std::ranges::set_difference(hedge.tangle, hedge.stuck, std::back_inserter(acted));
  std::vector<std::string> pairs;
  std::vector<std::string> remedies;
  for (const int n : hedge.tangle) {
    for (const int sibling : graph.siblings[n]) {
      if (sibling < n || !tangle[sibling]) continue;
      pairs.push_back(fmt::format("{} <-> {}", graph.names[n], graph.names[sibling]));
      if (pairs.size() > kMostTried) continue;
      MixedGraph measured = graph;
      std::erase(measured.siblings[n], sibling);
      std::erase(measured.siblings[sibling], n);
      if (is_identifiable(measured))
        remedies.push_back(
            fmt::format("the common causes of {} and {}", graph.names[n], graph.names[sibling]));
    }
  }
  for (std::size_t tried = 0; const int n : hedge.tangle) {
    for (const int parent : graph.parents[n]) {
      if (!tangle[parent] || ++tried > kMostTried ||
          !is_identifiable(with_mediator(graph, parent, n)))
        continue;
      remedies.push_back(fmt::format(
          "a mediator that carries the whole direct effect of {} on {} and has no hidden cause",
          graph.names[parent], graph.names[n]));
    }
  }
  remedies.resize(std::min<std::size_t>(remedies.size(), 3));
  return fmt::format(
      "What {} does to {} cannot be told apart from the work of hidden causes ({}). {}",
      names_of(graph, acted), names_of(graph, hedge.stuck), list_some(pairs, 6),
      remedies.empty()
          ? "It would take measuring several hidden causes, or an experiment."
          : fmt::format("It would be enough to measure {}.", fmt::join(remedies, ", or ")));
}

EffectVerdict identify_effect(const MixedGraph& graph, const NodeSet& outcomes,
                              const NodeSet& actions, const NodeSet& given) {
  const IdentifiedEffect effect(graph, outcomes, actions, given);
  if (const std::optional<Hedge>& hedge = effect.mechanisms.hedge) {
    return {.obstacle = explain_hedge(graph, *hedge, [&](const MixedGraph& other) {
              return !IdentifiedEffect(other, in_graph(other, outcomes), in_graph(other, actions),
                                       in_graph(other, given))
                          .mechanisms.hedge;
            })};
  }
  EffectVerdict verdict{.is_identifiable = true};
  NodeSet in_use = effect.set;
  std::vector<int> unasked;
  std::vector<int> not_given;
  for (const auto& [n, estimand] : effect.mechanisms.estimands) {
    for (const int read : estimand->reads) {
      if (!in_use[read]) verdict.free_nodes.push_back(graph.names[read]);
      in_use[read] = true;
    }
    in_use[n] = true;
    if (!effect.given[n]) not_given.push_back(n);
    if (!effect.given[n] && !outcomes[n]) unasked.push_back(n);
  }
  FormulaWriter writer(graph, in_use);
  std::vector<std::string> terms;
  terms.reserve(effect.mechanisms.estimands.size());
  for (const auto& [n, estimand] : effect.mechanisms.estimands)
    terms.push_back(writer.spell(*estimand));
  verdict.formula = writer.sum_over(unasked, terms);
  if (not_given.size() < terms.size())
    verdict.formula = fmt::format("({} / {})", verdict.formula, writer.sum_over(not_given, terms));
  return verdict;
}

}  // namespace causalgan
