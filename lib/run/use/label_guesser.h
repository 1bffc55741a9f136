#pragma once

#include "causalgan/run/use/trained_run.h"

namespace causalgan {

struct GuessedLabels {
  std::vector<float> values;
  std::vector<bool>
      is_unsure;  ///< For each node, whether its value is a guess that may well be wrong.
};

/// Returns the `known` labels of a real image, with a value in place of each NaN. The run's editor
/// reads a node that conditions the image from it. Any other node is drawn from the SCM, given the
/// rest.
GuessedLabels guess_labels(const TrainedRun& run, std::span<const float> known, const Image& image,
                           Random random);

}  // namespace causalgan
