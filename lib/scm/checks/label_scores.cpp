#include "causalgan/scm/checks/label_scores.h"
#include <map>
#include <numeric>
#include "causalgan/scm/query/label_sampler.h"

namespace causalgan {
namespace {

/// Counts of a node's cells, for each combination of its parents' cells.
using FamilyCounts = std::map<std::vector<std::size_t>, std::vector<std::int64_t>>;

FamilyCounts count_family(const LabelComparison& cells, const Schema& schema, std::size_t node,
                          std::span<const float> values) {
  FamilyCounts counts;
  std::vector<std::size_t> key(schema[node].parents.size());
  for (; !values.empty(); values = values.subspan(schema.size())) {
    std::ranges::transform(schema[node].parents, key.begin(),
                           [&](int p) { return cells.cell_of(p, values[p]); });
    ++counts.try_emplace(key, cells.cells(node)).first->second[cells.cell_of(node, values[node])];
  }
  return counts;
}

/// Returns the distance between a node's conditional distributions, averaged with the data's
/// weights over the parent values that occur in both `data` and `model`.
double family_distance(const FamilyCounts& data, const FamilyCounts& model) {
  double sum = 0;
  double rows = 0;
  for (const auto& [parents, counts] : data) {
    const auto twin = model.find(parents);
    if (twin == model.end()) continue;
    const double weight = std::accumulate(counts.begin(), counts.end(), 0.0);
    sum += weight * total_variation(counts, twin->second);
    rows += weight;
  }
  return rows > 0 ? sum / rows : 1;
}

}  // namespace

LabelScores score_labels(const Scm& scm, const Labels& data, std::uint64_t seed) {
  const LabelComparison comparison(data);
  LabelScores scores{data.rows(), comparison.ample_samples(), {}, {}, {}, {}};
  LabelSampler sampler(scm, {}, seed);
  const std::vector<float> samples = sampler.next(scores.samples);
  const std::vector<float> perfect = sampler.next(data.rows());
  const LabelCounts model = comparison.count(samples);
  const LabelCounts& real = comparison.data_counts();
  const LabelCounts twin = comparison.count(perfect);
  const auto distance = [&](std::string name, const auto& part) {
    return Distance{std::move(name), total_variation(part(real), part(model)),
                    total_variation(part(twin), part(model))};
  };

  if (!real.joint.empty())
    scores.joint = distance("all nodes", [](const LabelCounts& c) { return std::span(c.joint); });
  for (std::size_t n = 0; n < data.schema.size(); ++n) {
    scores.marginals.push_back(
        distance(data.schema[n].name, [n](const LabelCounts& c) { return std::span(c.nodes[n]); }));
    const auto family = [&](std::span<const float> values) {
      return count_family(comparison, data.schema, n, values);
    };
    const FamilyCounts modelled = family(samples);
    scores.mechanisms.push_back({data.schema[n].name,
                                 family_distance(family(data.values), modelled),
                                 family_distance(family(perfect), modelled)});
  }
  for (std::size_t p = 0; const auto& [a, b] : comparison.pairs()) {
    scores.pairs.push_back(distance(data.schema[a].name + ", " + data.schema[b].name,
                                    [p](const LabelCounts& c) { return std::span(c.pairs[p]); }));
    ++p;
  }
  std::ranges::stable_sort(scores.pairs, std::greater(), &Distance::distance);
  return scores;
}

}  // namespace causalgan
