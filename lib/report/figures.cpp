#include "report/figures.h"

#include "query/label_sampler.h"
#include "report/grid.h"

namespace causalgan {

Image draw_samples(const Controller& controller, const Generator& generator,
                   std::span<const Query> queries, std::int64_t count, std::uint64_t seed) {
  std::vector<Panel> panels;
  for (const Query& query : queries) {
    const std::string caption = describe_query(controller.model.schema, query);
    panels.push_back({caption.empty() ? "samples" : caption,
                      generator.draw(LabelSampler(controller, query, seed).next(count), seed, 0)});
  }
  return draw_grid(panels);
}

}  // namespace causalgan
