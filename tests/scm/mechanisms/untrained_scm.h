#pragma once

#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// A controller with its initial weights. It is inline, so that benchmarks need no test library.
inline Controller untrained_controller(const Schema& schema, int node_width, std::uint64_t seed) {
  ControllerModel model(schema, {.node_width = node_width});
  std::vector<float> weights = model.layout.initial_values(Random(seed));
  return {std::move(model), std::move(weights)};
}

}  // namespace causalgan
