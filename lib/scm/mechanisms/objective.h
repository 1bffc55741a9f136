#pragma once

#include "causalgan/data/tables/labels.h"
#include "causalgan/engine/towers/objective.h"
#include "causalgan/scm/mechanisms/model.h"
#include "causalgan/scm/mechanisms/options.h"

namespace causalgan {

/// Trains the paper's controller against a Wasserstein critic C, on labels from 0 to 1.
///
/// A real row x has a fake x' of its own, and a point m between the two:
///   critic       C(x') - C(x) + penalty_weight * (|grad C(m)| - 1)^2
///   mechanisms   -C(x'), through x' itself
/// A step has `critic_updates` phases that update only the critic, and then one that updates both
/// networks. Only that last phase reports scalars. Each phase reads a batch of its own.
class ScmObjective final : public Objective {
 public:
  enum Group : std::size_t { kMechanisms, kCritic };
  enum Scalar : std::size_t { kCriticLoss, kPenalty };

  /// `labels` must outlive this. `options` must be those of the paper WGAN.
  ScmObjective(const Labels& labels, const ScmOptions& options, std::uint64_t seed,
               at::Device device);

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override;

  std::int64_t real_batch(std::int64_t step, std::size_t phase) const override {
    return (step - 1) * std::ssize(phases) + static_cast<std::int64_t>(phase) + 1;
  }

  bool is_last(std::size_t phase) const { return phase + 1 == phases.size(); }

  const Labels& labels;
  const ScmOptions options;
  const ScmModel model;
  const CriticModel critic;
};

/// Whether a tower on `device` takes the fused step. Throws InputError if the options demand that
/// step and the device is not the CPU.
bool uses_fused_step(const ScmOptions& options, at::Device device);

/// The step in SIMD kernels, for the CPU. It allocates nothing.
std::unique_ptr<Replica> make_paper_fused_replica(const ScmObjective& objective,
                                                  const ReplicaState& state);

/// The step as the formulas read, in LibTorch's autograd, for any device. It is the reference.
std::unique_ptr<Replica> make_paper_autograd_replica(const ScmObjective& objective,
                                                     const ReplicaState& state);

}  // namespace causalgan
