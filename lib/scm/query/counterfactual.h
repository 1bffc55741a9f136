#pragma once

#include "causalgan/scm/query/label_sampler.h"

namespace causalgan {

/// The labels of the same individuals without and with an intervention. Each is [rows, nodes].
struct Worlds {
  std::vector<float> factual;
  std::vector<float> counterfactual;
};

/// Returns what the observed rows would have been under `interventions`. It infers each node's
/// noise, applies the interventions, and predicts the other nodes again. A node whose parents keep
/// their values keeps its own value. The noise of row r depends on the seed and on `first` + r.
/// `changes` are further actions, of which a kept node keeps its observed value. Under hidden
/// causes, the caller must check `obstacle_to_counterfactuals`. Throws InputError for the paper's
/// SCM.
std::vector<float> counterfactual_rows(const Scm& scm, std::span<const float> observed,
                                       const std::vector<Assignment>& interventions,
                                       std::uint64_t seed, std::int64_t first = 0,
                                       std::span<const Change> changes = {});

/// An endless stream of generated individuals, each without and with the interventions. Unlike in a
/// Query, the evidence describes the world before the interventions.
class WorldSampler {
 public:
  /// `scm` must outlive this object.
  WorldSampler(const Scm& scm, std::vector<Assignment> interventions,
               const std::vector<Assignment>& evidence, std::uint64_t seed,
               std::vector<Change> changes = {});

  Worlds next(std::int64_t rows);
  void warn() const { factual_.warn(); }

 private:
  const Scm& scm_;
  std::vector<Assignment> interventions_;
  std::vector<Change> changes_;
  std::uint64_t seed_;
  LabelSampler factual_;
  // Samples the intervened world from the same noise as factual_. It is unset if the noise must be
  // inferred.
  std::optional<LabelSampler> acted_;
  std::int64_t taken_ = 0;
};

}  // namespace causalgan
