#include "causalgan/scm/effects/back_door.h"

namespace causalgan {

std::optional<BackDoor> find_back_door(const Schema& schema, const Query& query,
                                       const Query& against, std::span<const int> outcomes) {
  for (const Query* world : {&query, &against}) {
    if (world->interventions.size() != 1 || !world->changes.empty()) return std::nullopt;
  }
  const Assignment& first = query.interventions.front();
  const Assignment& second = against.interventions.front();
  const int t = first.node;
  if (second.node != t || !schema[t].is_discrete() || first.value == second.value)
    return std::nullopt;

  MixedGraph graph = graph_with_related_roots(schema);
  const NodeSet reached = graph.descendants(graph.set_of(std::array{t}));
  if (!std::ranges::all_of(outcomes, [&](int n) { return reached[n] && n != t; }))
    return std::nullopt;
  BackDoor found{t, {first.value, second.value}, {}, query.evidence};
  if (std::ranges::count(found.population, t, &Assignment::node) > 0) return std::nullopt;
  std::ranges::copy(query.before, std::back_inserter(found.population));
  NodeSet seen(graph.size());
  for (const Assignment& condition : found.population) {
    if (condition.node == t) continue;
    if (reached[condition.node]) return std::nullopt;
    seen[condition.node] = true;
  }

  const NodeSet wanted = graph.set_of(outcomes);
  const NodeSet on_the_way = graph.ancestors(wanted, reached);
  NodeSet causes = seen;
  NodeSet all = seen;
  for (int n = 0; n < graph.size(); ++n) {
    all[n] = all[n] || wanted[n];
    if (!on_the_way[n] || n == t) continue;
    for (const int parent : graph.parents[n]) causes[parent] = causes[parent] || !reached[parent];
  }
  all = graph.ancestors(all, graph.all());
  for (int n = 0; n < graph.size(); ++n) all[n] = all[n] && !reached[n];

  for (std::vector<int>& parents : graph.parents) std::erase(parents, t);
  for (const NodeSet& covariates : {causes, all}) {
    if (!graph.separates(t, wanted, covariates)) continue;
    std::ranges::copy_if(all_nodes(schema), std::back_inserter(found.covariates),
                         [&](int n) { return covariates[n]; });
    return found;
  }
  return std::nullopt;
}

}  // namespace causalgan
