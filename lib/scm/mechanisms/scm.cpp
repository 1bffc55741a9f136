#include "causalgan/scm/mechanisms/scm.h"
#include <algorithm>
#include "causalgan/scm/mechanisms/paper_tile_scm.h"
#include "causalgan/scm/mechanisms/regression.h"

namespace causalgan {
namespace {

template <typename Tile>
std::vector<float> generate_in_tiles(const Scm& scm, std::int64_t rows, const RandomOfRow& random,
                                     Interventions interventions) {
  const int nodes = scm.model.nodes();
  Tile tile(scm.model, scm.weights.data());
  std::vector<float> values(rows * nodes);
  for (std::int64_t first = 0; first < rows; first += kTile) {
    const auto count = static_cast<int>(std::min<std::int64_t>(kTile, rows - first));
    tile.generate(count, [&](int r) { return random(first + r); }, interventions);
    for (int n = 0; n < nodes; ++n) {
      for (int r = 0; r < count; ++r) values[(first + r) * nodes + n] = tile.value(n, r);
    }
  }
  return values;
}

std::vector<float> generate_from_regressions(const Scm& scm, std::int64_t rows,
                                             const RandomOfRow& random,
                                             Interventions interventions) {
  const int nodes = scm.model.nodes();
  std::vector<Random> noise;
  noise.reserve(rows);
  for (std::int64_t r = 0; r < rows; ++r) noise.push_back(random(r));
  std::vector<float> values(rows * nodes);
  // Related roots come first, as each reads what the others would be without any action.
  std::vector<bool> is_drawn(nodes);
  for (const std::vector<int>& set : related_roots(scm.model.schema)) {
    for (const int root : set) {
      draw_from_regression(scm, root, values, noise);
      is_drawn[root] = true;
    }
  }
  for (int n = 0; n < nodes; ++n) {
    if (const auto set = interventions.empty() ? std::nullopt : interventions[n]) {
      for (std::int64_t r = 0; r < rows; ++r) values[r * nodes + n] = *set;
    } else if (!is_drawn[n]) {
      draw_from_regression(scm, n, values, noise);
    }
  }
  return values;
}

}  // namespace

std::vector<float> Scm::generate_unrounded(std::int64_t rows, const RandomOfRow& random,
                                           Interventions interventions) const {
  if (regressions) return generate_from_regressions(*this, rows, random, interventions);
  return model.is_paper_wgan() ? generate_in_tiles<PaperTileScm>(*this, rows, random, interventions)
                               : generate_in_tiles<TileScm>(*this, rows, random, interventions);
}

std::vector<float> Scm::generate(std::int64_t rows, const RandomOfRow& random,
                                 Interventions interventions) const {
  std::vector<float> values = generate_unrounded(rows, random, interventions);
  if (!model.is_paper_wgan()) return values;
  for (int n = 0; n < model.nodes(); ++n) {
    if (!interventions.empty() && interventions[n]) continue;
    for (std::size_t i = n; i < values.size(); i += model.nodes())
      values[i] = rounded_output(values[i]);
  }
  return values;
}

}  // namespace causalgan
