#pragma once

#include <vector>

#include "controller/model.h"
#include "controller/tile_controller.h"

namespace causalgan {

/// A trained controller: all that generating labels needs.
struct Controller {
  /// Values [rows, nodes]. Row r takes its noise from `random(r)`.
  std::vector<float> generate(std::int64_t rows, const RandomOfRow& random,
                              Interventions interventions = {}) const;

  ControllerModel model;
  std::vector<float> weights;  ///< in the model's layout
};

}  // namespace causalgan
