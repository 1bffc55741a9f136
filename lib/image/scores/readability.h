#pragma once

#include "causalgan/data/tables/labels.h"

// Whether a classifier's accuracy, as Classifier::accuracy gives it, says anything about a node.
namespace causalgan {

/// Whether `accuracy` on the real images with these labels is clearly above what guessing gets.
bool is_readable(const Labels& real, int node, double accuracy);

/// Whether generated images show a node so much more plainly than real ones do that chance cannot
/// explain it. The generator then draws caricatures of the label.
bool is_exaggerated(const Labels& real, int node, double on_real, double on_generated);

}  // namespace causalgan
