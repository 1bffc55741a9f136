#include "causalgan/graph/identification.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace causalgan {
namespace {

using Kernels = std::map<int, std::shared_ptr<const Estimand>>;

/// The estimand of `node` once those nodes of its district that are not `kept` have been summed
/// out. It has only the factors that do not cancel.
std::shared_ptr<const Estimand> without_the_others(int node, const Kernels& district,
                                                   const NodeSet& kept) {
  const auto is_summed = [&](int n) { return district.contains(n) && !kept[n]; };
  // A summed node that nothing reads adds up to 1.
  const std::shared_ptr<const Estimand>& own = district.at(node);
  std::set<int> read(own->reads.begin(), own->reads.end());
  std::vector<int> candidates;
  for (const auto& [n, estimand] : district | std::views::reverse) {
    if (n >= node || (is_summed(n) && !read.contains(n))) continue;
    candidates.push_back(n);
    read.insert(estimand->reads.begin(), estimand->reads.end());
  }
  // A factor cancels unless summed nodes link it to the node's own estimand.
  read = {own->reads.begin(), own->reads.end()};
  std::set<int> linked;
  const auto is_link = [&](int n) { return is_summed(n) && read.contains(n); };
  const auto joins = [&](int n) {
    const std::vector<int>& reads = district.at(n)->reads;
    if (!is_link(n) && std::ranges::none_of(reads, is_link)) return false;
    linked.insert(n);
    read.insert(n);
    read.insert(reads.begin(), reads.end());
    return true;
  };
  while (std::erase_if(candidates, joins) > 0) continue;
  if (linked.empty()) return own;

  Estimand estimand{.node = node, .inner = own};
  for (const int n : linked) estimand.factors.push_back({district.at(n), is_summed(n)});
  std::ranges::remove_copy_if(read, std::back_inserter(estimand.reads), is_summed);
  return std::make_shared<const Estimand>(std::move(estimand));
}

/// Narrows the district of `target` among the observed nodes down to `target` itself.
void identify_district(const MixedGraph& graph, const std::vector<int>& target,
                       const NodeSet& observed, Identification& result) {
  std::vector<int> members = graph.district(target.front(), observed);
  Kernels estimands;
  for (const int n : members)
    estimands[n] = std::make_shared<const Estimand>(Estimand{n, graph.blanket(n, observed)});
  while (members != target) {
    const NodeSet within = graph.set_of(members);
    const NodeSet kept = graph.ancestors(graph.set_of(target), within);
    if (kept == within) {
      if (!result.hedge) result.hedge = {target, members};
      break;
    }
    members = graph.district(target.front(), kept);
    Kernels narrower;
    for (const int n : members) narrower[n] = without_the_others(n, estimands, kept);
    estimands = std::move(narrower);
  }
  for (const int n : target) result.estimands[n] = estimands[n];
}

}  // namespace

bool Estimand::is_ratio() const {
  return !std::ranges::all_of(factors, &Factor::is_summed);
}

Identification identify_mechanisms(const MixedGraph& graph, const NodeSet& needed,
                                   const NodeSet& observed) {
  Identification result;
  for (int n = 0; n < graph.size(); ++n) {
    if (needed[n] && !result.estimands.contains(n))
      identify_district(graph, graph.district(n, needed), observed, result);
  }
  return result;
}

// This is the second rule of the do-calculus.
std::vector<int> settable_conditions(const MixedGraph& graph, const NodeSet& outcomes,
                                     NodeSet actions, NodeSet given) {
  const auto is_settable = [&](int node) {
    MixedGraph cut = graph;
    NodeSet fixed = actions;
    NodeSet others = outcomes;
    for (int n = 0; n < graph.size(); ++n) {
      std::erase_if(cut.parents[n], [&](int parent) { return actions[n] || parent == node; });
      std::erase_if(cut.siblings[n], [&](int sibling) { return actions[n] || actions[sibling]; });
      fixed[n] = (actions[n] || given[n]) && n != node;
      others[n] = outcomes[n] && !actions[n] && !given[n];
    }
    return cut.separates(node, others, fixed);
  };
  std::vector<int> settable;
  for (int n = 0; n < graph.size(); ++n) {
    if (!given[n] || actions[n] || !is_settable(n)) continue;
    settable.push_back(n);
    actions[n] = true;
    given[n] = false;
    n = -1;  // Setting it may have freed an earlier one.
  }
  return settable;
}

}  // namespace causalgan
