#pragma once

#include "eval/image_scores.h"
#include "eval/label_scores.h"
#include "run/use/trained_run.h"

namespace causalgan {

struct EvaluationOptions {
  std::string data;      ///< empty for the run's own
  std::string features;  ///< a TorchScript file
  bool labels_only = false;
  ImageScoring scoring;
};

struct Evaluation {
  LabelScores labels;
  std::optional<ImageScores> images;
  bool has_unseen_pictures =
      false;  ///< whether the run was kept from the pictures that count as held out
};

/// Reads real rows, also those of a private run, and writes nothing but the image cache.
Evaluation evaluate(const TrainedRun& run, const EvaluationOptions& options);

}  // namespace causalgan
