#pragma once

#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// An SCM with its initial weights. It is inline, so that benchmarks need no test library.
inline Scm untrained_scm(const Schema& schema, int node_width, std::uint64_t seed) {
  ScmModel model(schema, {.node_width = node_width});
  std::vector<float> weights = model.layout.initial_values(Random(seed));
  return {std::move(model), std::move(weights)};
}

}  // namespace causalgan
