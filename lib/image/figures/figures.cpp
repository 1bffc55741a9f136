#include "causalgan/image/figures/figures.h"
#include "causalgan/scm/query/label_sampler.h"
#include "causalgan/scm/query/twin_network.h"

namespace causalgan {

Panel draw_panel(const Scm& scm, const Generator& generator, const Query& query, std::int64_t count,
                 std::uint64_t seed) {
  const Schema& schema = scm.model.schema;
  const std::vector<int> shown = shown_nodes(schema);
  std::string caption = describe_query(schema, query);
  if (!obstacle_to(schema, query, shown).empty()) caption += kUnidentifiedMark;
  return {caption.empty() ? "samples" : caption,
          generator.draw(LabelSampler(scm, query, seed, shown).next(count), seed, 0)};
}

std::array<Panel, 2> draw_worlds(const Generator& generator, const Worlds& worlds,
                                 const std::vector<Assignment>& interventions, std::uint64_t seed) {
  return {Panel{"as they are", generator.draw(worlds.factual, seed, 0)},
          Panel{"the same, after " + describe_query(generator.schema, {interventions, {}}),
                generator.draw(worlds.counterfactual, seed, 0)}};
}

Image draw_samples(const Scm& scm, const Generator& generator, std::span<const Query> queries,
                   std::int64_t count, std::uint64_t seed) {
  std::vector<Panel> panels;
  for (const Query& query : queries)
    panels.push_back(draw_panel(scm, generator, query, count, seed));
  return draw_grid(panels);
}

}  // namespace causalgan
