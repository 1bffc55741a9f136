#include "causalgan/engine/nn/junction.h"

#include <fmt/ranges.h>

#include <stdexcept>

namespace causalgan {

void Junction::require_shapes(bool fit, const TensorPair& inputs, const char* expected) {
  if (fit) return;
  throw std::invalid_argument(fmt::format("{}, but the shapes are {} and {}", expected,
                                          inputs[0].sizes().vec(), inputs[1].sizes().vec()));
}

void Junction::require_one_tangent(const TensorPair& tangents) {
  if (tangents[0].defined() && tangents[1].defined()) {
    throw std::logic_error(
        "a gradient penalty needs a network that is piecewise linear in its input, but this one "
        "multiplies two values that both depend on the input");
  }
}

}  // namespace causalgan
