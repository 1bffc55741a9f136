#pragma once

#include "query/label_sampler.h"

namespace causalgan {

/// The same individuals without and with an action. Each is [rows, nodes].
struct Worlds {
  std::vector<float> factual;
  std::vector<float> counterfactual;
};

/// What observed rows would have been under `interventions`: infers each node's noise, acts, and
/// predicts. A node whose parents keep their values keeps its own. The noise of row r depends on
/// the seed and on `first` + r. Throws InputError for the paper's controller.
std::vector<float> counterfactual_rows(const Controller& controller,
                                       std::span<const float> observed,
                                       const std::vector<Assignment>& interventions,
                                       std::uint64_t seed, std::int64_t first = 0);

/// An endless stream of generated individuals. Unlike in a Query, the evidence is about the world
/// before the action.
class WorldSampler {
 public:
  /// `controller` must outlive this.
  WorldSampler(const Controller& controller, std::vector<Assignment> interventions,
               const std::vector<Assignment>& evidence, std::uint64_t seed);

  Worlds next(std::int64_t rows);
  void warn() const { factual_.warn(); }

 private:
  const Controller& controller_;
  std::vector<Assignment> interventions_;
  std::uint64_t seed_;
  LabelSampler factual_;
  std::optional<LabelSampler> acted_;  // on the same noise; only without evidence
  std::int64_t taken_ = 0;
};

}  // namespace causalgan
