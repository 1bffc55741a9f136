#pragma once

#include "causalgan/image/scores/image_scores.h"
#include "causalgan/run/use/trained_run.h"
#include "causalgan/scm/checks/label_scores.h"

namespace causalgan {

struct RealEditScores;

struct EvaluationOptions {
  std::string data;      ///< the dataset to compare with; empty means the run's own
  std::string features;  ///< the path of a TorchScript model that computes image features
  bool labels_only = false;
  ImageScoring scoring;
  bool has_moved = false;  ///< whether `data` is the run's own, in a new place
};

struct Evaluation {
  LabelScores labels;
  std::optional<ImageScores> images;
  /// Whether the images that count as held out were really left out of the run's training.
  bool has_unseen_images = false;
  /// The editor's scores on the held-out images, if the run has an editor.
  std::shared_ptr<const RealEditScores> edits = nullptr;
};

/// Scores a run against real data. It reads real rows even if the run is private, and writes
/// nothing but the image cache.
Evaluation evaluate(const TrainedRun& run, const EvaluationOptions& options);

}  // namespace causalgan
