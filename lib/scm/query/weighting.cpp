#include "causalgan/scm/query/weighting.h"

#include "causalgan/scm/mechanisms/regression.h"
#include "causalgan/scm/query/twin_mechanisms.h"

namespace causalgan {

Weighting::Weighting(const Scm& scm, const Query& query, std::uint64_t seed)
    : scm_(scm), constraints_(scm.model.schema, query), evidence_(query.evidence), seed_(seed) {
  if (needs_twin_network(scm.model.schema, query))
    throw std::logic_error("this query must be rewired before it is weighted");
}

WeightedRows Weighting::draw(std::int64_t first, std::int64_t rows,
                             std::span<const int> wanted) const {
  return draw_nodes(first, rows, constraints_.relevant(scm_.model.schema, wanted), nullptr);
}

WeightedRows Weighting::draw_whole(std::int64_t first, std::int64_t rows,
                                   const Enumeration* exact) const {
  // Without evidence, the SCM's plain sampling is the fastest way.
  if (evidence_.empty() && !scm_.twin_mechanisms) return draw_and_test(first, rows);
  return draw_nodes(first, rows, std::vector(scm_.model.nodes(), true), exact);
}

WeightedRows Weighting::draw_and_test(std::int64_t first, std::int64_t rows) const {
  const Schema& schema = scm_.model.schema;
  WeightedRows drawn{
      scm_.generate(
          rows,
          [&](std::int64_t r) { return Random(seed_, Purpose::sampled_labels, 0, first + r); },
          constraints_.set),
      std::vector<double>(rows, 1)};
  for (const Assignment& seen : evidence_) {
    for (std::int64_t r = 0; r < rows; ++r) {
      if (!seen.holds(schema[seen.node], drawn.values[r * schema.size() + seen.node]))
        drawn.weights[r] = 0;
    }
  }
  return drawn;
}

WeightedRows Weighting::draw_nodes(std::int64_t first, std::int64_t rows,
                                   const std::vector<bool>& nodes, const Enumeration* exact) const {
  if (scm_.model.is_paper_wgan()) return draw_and_test(first, rows);
  const int width = scm_.model.nodes();
  WeightedRows drawn{std::vector<float>(rows * width, NAN),
                     std::vector<double>(rows, constraints_.is_empty() ? 0 : 1)};
  std::vector<Random> streams;
  streams.reserve(rows);
  const Random of_all = Random(seed_).at(static_cast<std::uint64_t>(Purpose::evidence)).at(0);
  for (std::int64_t r = 0; r < rows; ++r) streams.push_back(of_all.at(first + r));
  for (std::int64_t r = 0; r < rows && exact != nullptr; ++r)
    exact->draw(streams[r], std::span(drawn.values).subspan(r * width, width));

  for (int n = 0; n < width; ++n) {
    if (const std::optional<float> set = constraints_.set[n]) {
      for (std::int64_t r = 0; r < rows; ++r) drawn.values[r * width + n] = *set;
    }
    if (!nodes[n] || rows == 0 || !std::isnan(drawn.values[n])) continue;
    const TwinMechanisms* twin_mechanisms = scm_.twin_mechanisms.get();
    if (twin_mechanisms != nullptr && twin_mechanisms->is_computed(n)) {
      twin_mechanisms->compute(n, drawn.values, streams);
      for (const Assignment& seen : evidence_) {
        for (std::int64_t r = 0; r < rows && seen.node == n; ++r)
          drawn.weights[r] *= seen.holds(scm_.model.schema[n], drawn.values[r * width + n]) ? 1 : 0;
      }
      continue;
    }
    const Allowed& allowed = constraints_.nodes[n];
    if (scm_.regressions && !allowed.is_observed) {  // This way is faster.
      draw_from_regression(scm_, n, drawn.values, streams);
      continue;
    }
    for (std::int64_t r = 0; const Conditional& conditional : conditionals(scm_, n, drawn.values)) {
      Random random = streams[r].at(twin_mechanisms != nullptr ? twin_mechanisms->stream_of(n) : n);
      drawn.values[r * width + n] = conditional.draw(allowed, random);
      if (exact == nullptr) drawn.weights[r] *= conditional.mass(allowed);
      ++r;
    }
  }
  return drawn;
}

}  // namespace causalgan
