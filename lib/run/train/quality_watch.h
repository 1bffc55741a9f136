#pragma once

#include "causalgan/engine/loop/progress.h"
#include "causalgan/image/gan/generator.h"
#include "causalgan/image/scores/random_features.h"
#include "causalgan/run/plan/plan.h"

namespace causalgan {

/// Rates the generator at each checkpoint: how far its images are from real ones, and how many of
/// them copy a training image.
class QualityWatch {
 public:
  /// Whether a run is rated. A private one is not, and nor is one whose checkpoints lie so close
  /// together that rating them would take over a tenth of the time.
  static bool suits(const RunPlan& plan);

  /// Both must outlive this.
  QualityWatch(const RunPlan& plan, const Scm& scm);

  /// Logs a warning when the generator begins to copy.
  NamedValues rate(const Generator& generator, std::int64_t step);

 private:
  const RunPlan& plan_;
  const Scm& scm_;
  RandomFeatures features_;
  at::Tensor reference_;
  std::vector<Image> training_;  // It is empty if the data is too large to be learnt by heart.
  bool was_copying_ = false;
};

}  // namespace causalgan
