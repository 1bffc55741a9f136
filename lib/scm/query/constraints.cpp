#include "causalgan/scm/query/constraints.h"

#include "causalgan/data/tables/traits.h"

namespace causalgan {
namespace {

/// Narrows a continuous node's allowed interval by `bound`. Values beyond the node's range are
/// clamped to its ends, so a lower bound that the low end meets excludes nothing, and neither does
/// an upper bound that the high end meets.
void narrow(const Variable& node, const Assignment& bound, Allowed& allowed) {
  const bool from_below = bound.relation == Relation::above || bound.relation == Relation::at_least;
  const std::vector<double>& outliers = node.traits.outliers;
  const Range ends = {std::min(node.range.low, outliers.empty() ? HUGE_VAL : outliers.front()),
                      std::max(node.range.high, outliers.empty() ? -HUGE_VAL : outliers.back())};
  const bool low_end = bound.holds(node, node.standardise(ends.low));
  const bool high_end = bound.holds(node, node.standardise(ends.high));
  const bool is_strict = !bound.holds(node, bound.value);
  if (from_below && !low_end && bound.value >= allowed.low) {
    allowed.excludes_low = is_strict || (allowed.excludes_low && bound.value == allowed.low);
    allowed.low = bound.value;
  }
  if (!from_below && !high_end && bound.value <= allowed.high) {
    allowed.excludes_high = is_strict || (allowed.excludes_high && bound.value == allowed.high);
    allowed.high = bound.value;
  }
  const bool leaves_one_value = allowed.low == allowed.high && node.has_probability(allowed.low) &&
                                !allowed.excludes_low && !allowed.excludes_high;
  allowed.is_empty |= (!low_end && !high_end) || (allowed.low >= allowed.high && !leaves_one_value);
}

}  // namespace

Constraints::Constraints(const Schema& schema, const Query& query)
    : set(schema.size()), nodes(schema.size()) {
  for (std::size_t n = 0; n < schema.size(); ++n)
    nodes[n].levels.assign(schema[n].levels.size(), true);
  for (const Assignment& act : query.interventions) {
    nodes[act.node].is_empty |= set[act.node].value_or(act.value) != act.value;
    set[act.node] = act.value;
  }
  for (const Assignment& seen : query.evidence) {
    if (seen.relation != Relation::equal || schema[seen.node].is_discrete()) continue;
    nodes[seen.node].point = seen.value;
    nodes[seen.node].is_empty |= !set[seen.node] && !can_occur(schema[seen.node], seen.value);
  }
  for (const Assignment& seen : query.evidence) {
    const Variable& node = schema[seen.node];
    Allowed& allowed = nodes[seen.node];
    allowed.is_observed = !set[seen.node];
    if (const std::optional<float> known = set[seen.node] ? set[seen.node] : allowed.point) {
      allowed.is_empty |= !seen.holds(node, *known);
    } else if (node.is_discrete()) {
      for (std::size_t k = 0; k < allowed.levels.size(); ++k) {
        if (!seen.holds(node, static_cast<float>(k))) allowed.levels[k] = false;
      }
      allowed.is_empty |= std::ranges::count(allowed.levels, true) == 0;
    } else {
      narrow(node, seen, allowed);
    }
  }
}

std::vector<bool> Constraints::relevant(const Schema& schema, std::span<const int> wanted) const {
  std::vector<bool> marks(schema.size());
  for (const int n : wanted) marks[n] = true;
  for (std::size_t n = schema.size(); n-- > 0;) {
    marks[n] = (marks[n] || nodes[n].is_observed) && !set[n];
    if (!marks[n]) continue;
    for (const int parent : schema[n].parents) marks[parent] = true;
  }
  return marks;
}

bool Constraints::is_empty() const {
  return std::ranges::any_of(nodes, &Allowed::is_empty);
}

}  // namespace causalgan
