#include "causalgan/scm/query/weighting.h"

#include "causalgan/scm/mechanisms/regression.h"
#include "causalgan/scm/query/twin_mechanisms.h"

namespace causalgan {

Weighting::Weighting(const Controller& controller, const Query& query, std::uint64_t seed)
    : controller_(controller),
      constraints_(controller.model.schema, query),
      evidence_(query.evidence),
      seed_(seed) {
  if (needs_wiring(controller.model.schema, query))
    throw std::logic_error("this query must be rewired before it is weighted");
}

WeightedRows Weighting::draw(std::int64_t first, std::int64_t rows,
                             std::span<const int> wanted) const {
  return draw_nodes(first, rows, constraints_.relevant(controller_.model.schema, wanted), nullptr);
}

WeightedRows Weighting::draw_whole(std::int64_t first, std::int64_t rows,
                                   const Enumeration* exact) const {
  // Without evidence, the controller's plain sampling is the fastest way.
  if (evidence_.empty() && !controller_.rewiring) return draw_and_test(first, rows);
  return draw_nodes(first, rows, std::vector(controller_.model.nodes(), true), exact);
}

WeightedRows Weighting::draw_and_test(std::int64_t first, std::int64_t rows) const {
  const Schema& schema = controller_.model.schema;
  WeightedRows drawn{
      controller_.generate(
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
  if (controller_.model.is_soft()) return draw_and_test(first, rows);
  const int width = controller_.model.nodes();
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
    const Rewiring* rewiring = controller_.rewiring.get();
    if (rewiring != nullptr && rewiring->is_computed(n)) {
      rewiring->compute(n, drawn.values, streams);
      for (const Assignment& seen : evidence_) {
        for (std::int64_t r = 0; r < rows && seen.node == n; ++r)
          drawn.weights[r] *=
              seen.holds(controller_.model.schema[n], drawn.values[r * width + n]) ? 1 : 0;
      }
      continue;
    }
    const Allowed& allowed = constraints_.nodes[n];
    if (controller_.regressions && !allowed.is_observed) {  // This way is faster.
      draw_from_regression(controller_, n, drawn.values, streams);
      continue;
    }
    for (std::int64_t r = 0;
         const Conditional& conditional : conditionals(controller_, n, drawn.values)) {
      Random random = streams[r].at(rewiring != nullptr ? rewiring->stream_of(n) : n);
      drawn.values[r * width + n] = conditional.draw(allowed, random);
      if (exact == nullptr) drawn.weights[r] *= conditional.mass(allowed);
      ++r;
    }
  }
  return drawn;
}

}  // namespace causalgan
