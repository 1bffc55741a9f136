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

  NamedValues rate(const Generator& generator) const;

  /// Whether the run's outputs should keep the weights that they have, because `generator` has
  /// collapsed or copies, and those have not. It logs a warning when either begins.
  bool rejects(const Generator& generator, std::int64_t step);

 private:
  std::vector<Image> draw(const Generator& generator, std::int64_t count) const;
  double copies_of(const Generator& generator) const;
  /// Whether the latest rating is far worse than an earlier one.
  bool has_collapsed(std::int64_t step);

  const RunPlan& plan_;
  const Scm& scm_;
  RandomFeatures features_;
  at::Tensor reference_;
  std::vector<Image> training_;  // It is empty if the data is too large to be learnt by heart.
  bool was_copying_ = false;
  bool was_collapsed_ = false;
};

}  // namespace causalgan
