#include "controller/controller.h"

#include <algorithm>

namespace causalgan {

std::vector<float> Controller::generate(std::int64_t rows, const RandomOfRow& random,
                                        Interventions interventions) const {
  TileController tile(model, weights.data());
  std::vector<float> values(rows * model.nodes());
  for (std::int64_t first = 0; first < rows; first += kTile) {
    const auto count = static_cast<int>(std::min<std::int64_t>(kTile, rows - first));
    tile.generate(count, [&](int r) { return random(first + r); }, interventions);
    for (int n = 0; n < model.nodes(); ++n) {
      for (int r = 0; r < count; ++r) values[(first + r) * model.nodes() + n] = tile.value(n, r);
    }
  }
  return values;
}

}  // namespace causalgan
