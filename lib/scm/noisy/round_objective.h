#pragma once

#include "causalgan/engine/towers/objective.h"
#include "causalgan/scm/noisy/round_fit.h"

namespace causalgan {

/// A RoundFit whose sums come from batches, as DP-SGD's do. Each step adds up its rows' clipped
/// gradients, and the coefficients move once at the end of each round, by the mean of its steps. It
/// runs on the CPU.
///
/// `adaptive_state` has all that the steps have measured, and the regressions follow from that.
class RoundObjective final : public Objective {
 public:
  static constexpr const char* kGroup = "rounds";

  /// The steps that this invocation plans.
  struct Steps {
    std::int64_t count = 1;
    std::int64_t batch_size = 1;
    double noise = 0;  ///< In clipping norms.
    double clip = 1;
  };

  /// `labels` must outlive this. The noise of `setting` is not read.
  RoundObjective(const Labels& labels, RoundFit::Setting setting, Steps steps);

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override;

  /// Takes so many steps on `values`, [rows, nodes], in place of real batches.
  void take_steps_on(std::span<const float> values, std::int64_t count);

  /// The regressions that the steps so far give. Only the last round gives them replicates.
  Scm scm(int replicates) const;

 private:
  class Summer;

  /// A round's steps, the sums of their variances by noise and by sampling, and of their means.
  at::Tensor record(int round) const;
  int round_of_next_step() const;
  void finish_round(RoundFit& fit, int round, int replicates) const;
  /// Brings `fit_` to the start of a round.
  void advance_to(int round) const;
  void add_step(const at::Tensor& means) const;

  const Labels& labels_;
  RoundFit::Setting setting_;
  Steps steps_;
  // These two only spare work, as they follow from the adaptive state.
  mutable std::unique_ptr<RoundFit> fit_;
  mutable int round_ = -1;
};

}  // namespace causalgan
