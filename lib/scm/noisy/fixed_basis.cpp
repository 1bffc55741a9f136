#include "causalgan/scm/noisy/fixed_basis.h"

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/regression/basis.h"

namespace causalgan {
namespace {

int room_for_curves(const Schema& schema, int node) {
  constexpr int kMostCoefficients = 300;
  const Variable& own = schema[node];
  return own.parents.empty() || own.is_related_root()
             ? 0
             : kMostCoefficients / count_rich_predictors(own);
}

}  // namespace

FixedBasis fixed_basis(const Scm& scm, int node, std::span<const float> simulated, int knots) {
  using enum Feature::Kind;
  const Schema& schema = scm.model.schema;
  const std::vector<int>& parents = schema[node].parents;
  const FeatureList list(scm, node, simulated);
  FixedBasis basis{list.features()};
  std::vector<FeatureList::Axis> axes;
  std::ranges::copy_if(list.axes(), std::back_inserter(axes), &FeatureList::Axis::is_main);
  std::vector<FeatureList::Axis> measured;
  for (const FeatureList::Axis& axis : axes) {
    const Variable& parent = schema[axis.name.node];
    if (list.is_caused(axis.name.node)) basis.treatments.push_back(list.feature_on(axis.line));
    if (!parent.is_discrete()) measured.push_back(axis);
    // Levels that spell numbers may be mere codes.
    const auto p = static_cast<int>(std::ranges::find(parents, axis.name.node) - parents.begin());
    for (std::size_t level = 0; axis.is_numeric && level < parent.levels.size(); ++level)
      basis.features.push_back({match, {p}, {static_cast<float>(level)}});
  }
  basis.linear = static_cast<int>(basis.features.size());
  int room = knots == 0 ? 0 : room_for_curves(schema, node);
  if (room == 0) return basis;

  knots = std::min<int>(knots, room / 2 / std::max<int>(std::ssize(measured), 1));
  const at::Tensor columns = list.compute(simulated);
  std::vector<Feature> curved_effects;
  for (const FeatureList::Axis& axis : measured) {
    const std::span<float> sorted = floats_of(columns[list.feature_on(axis.line)]);
    std::ranges::sort(sorted);
    for (int k = 0; k < knots; ++k, --room) {
      const auto line = static_cast<int>(parents.size() + basis.features.size());
      const float knot = sorted[sorted.size() * (2 * k + 1) / (2 * knots)];
      basis.features.push_back({hinge, {axis.line}, {1, -knot}});
      for (const FeatureList::Axis& other : axes) {
        if (k == knots / 2 && other.line != axis.line && list.is_caused(other.name.node))
          curved_effects.push_back({product, {line, other.line}});
      }
    }
  }
  // Products with a treatment come first. Each kind is taken whole or not at all.
  std::array<std::vector<Feature>, 3> kinds = {{{}, {}, curved_effects}};
  for (std::size_t a = 0; a < axes.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      if (axes[a].name.node == axes[b].name.node) continue;
      kinds[list.is_caused(axes[a].name.node) || list.is_caused(axes[b].name.node) ? 0 : 1]
          .push_back({product, {axes[a].line, axes[b].line}});
    }
  }
  for (const std::vector<Feature>& kind : kinds) {
    if (std::ssize(kind) > room) continue;
    room -= static_cast<int>(kind.size());
    basis.features.insert(basis.features.end(), kind.begin(), kind.end());
  }
  return basis;
}

int most_linear_fixed_features(const Schema& schema, int node) {
  int count = 1;
  for (const int p : schema[node].parents) {
    const Variable& parent = schema[p];
    count += parent.features() + (parent.traits.skewed || !level_numbers(parent).empty() ? 1 : 0) +
             (parent.traits.outliers.empty() ? 0 : 2);
  }
  return count;
}

int most_fixed_features(const Schema& schema, int node) {
  return most_linear_fixed_features(schema, node) + room_for_curves(schema, node);
}

}  // namespace causalgan
