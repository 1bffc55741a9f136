#pragma once

#include "controller/model.h"
#include "controller/options.h"
#include "data/labels.h"
#include "towers/objective.h"

namespace causalgan {

/// Trains the mechanisms against a Wasserstein critic C. One phase updates both.
///
/// A real row x has a fake x' of its own, and a point m between the two:
///   critic       C(x') - C(x) + penalty_weight * |grad C(m)|^2
///   mechanisms   -likelihood_weight * log p(x), in the hybrid loss
/// A generated row x' has hard values, so its gradient is the score function's:
///   mechanisms   -(C(x') - baseline) * log p(x')
/// The baseline, which is all of `steering`, is the mean of C over the last step's generated rows.
class ControllerObjective final : public Objective {
 public:
  enum Group : std::size_t { kMechanisms, kCritic };
  enum Scalar : std::size_t { kCriticLoss, kPenalty, kFakeScore, kLikelihoodLoss };

  /// `labels` must outlive this.
  ControllerObjective(const Labels& labels, const ControllerOptions& options, std::uint64_t seed,
                      at::Device device);

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override;

  /// Falls linearly to zero.
  double rate_factor(std::int64_t step, std::int64_t steps) const override;

  bool uses_likelihood() const { return options.loss == ControllerLoss::hybrid; }

  const Labels& labels;
  const ControllerOptions options;
  const ControllerModel model;
  const CriticModel critic;
};

/// Whether a tower on `device` takes the fused step. Throws InputError if it must and cannot.
bool uses_fused_step(const ControllerOptions& options, at::Device device);

/// The step in SIMD kernels, for the CPU. It allocates nothing.
std::unique_ptr<Replica> make_fused_replica(const ControllerObjective& objective,
                                            const ReplicaState& state);

/// The step as the formulas read, in LibTorch's autograd, for any device. It is the reference.
std::unique_ptr<Replica> make_autograd_replica(const ControllerObjective& objective,
                                               const ReplicaState& state);

}  // namespace causalgan
