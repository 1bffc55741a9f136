#include "causalgan/image/gan/modulated/ada.h"

#include <ATen/TensorOperators.h>

#include "causalgan/engine/backend/cuda/fused.h"
#include "causalgan/image/gan/modulated/modulated_gan.h"

namespace causalgan {
namespace {

std::vector<at::Tensor> try_restraint(at::Device device, at::ScalarType /*type*/) {
  std::vector<at::Tensor> results;
  for (const double passes : {0, 15, 40}) {
    const at::Tensor steering = kernels::trial_values({3}, device).abs();
    const at::Tensor scalars = kernels::trial_values({ModulatedGan::kPasses + 1}, device).abs();
    steering[ModulatedGan::kPassesSoFar].add_(passes);
    update_restraint(steering, scalars, 0.75);
    results.insert(results.end(), {steering.slice(0, 0, 2), steering, scalars});
  }
  return results;
}

const kernels::Family kRestraintKernels("restraining the discriminator", try_restraint);

}  // namespace

void update_restraint(const at::Tensor& steering, const at::Tensor& scalars,
                      double most_probability) {
  using Step = kernels::RestraintStep;
  const at::Tensor loss = scalars[ModulatedGan::kDiscriminatorLoss];
  const at::Tensor new_passes = scalars[ModulatedGan::kPasses];
  const at::Tensor probability = steering[ModulatedGan::kProbability];
  const at::Tensor log_factor = steering[ModulatedGan::kLogPenaltyFactor];
  const at::Tensor passes = steering[ModulatedGan::kPassesSoFar];
  const at::Tensor shown_probability = scalars[ModulatedGan::kAugmentation];
  const at::Tensor shown_factor = scalars[ModulatedGan::kPenaltyFactor];
  if (kRestraintKernels.suits({steering, scalars})) {
    const kernels::Launch on(steering);
    on.run(Step{1, on(loss), on(new_passes), on(probability), on(log_factor), on(passes),
                on(shown_probability), on(shown_factor), static_cast<float>(most_probability)});
    return;
  }
  passes.add_(new_passes).clamp_max_(Step::kLastPass);
  const at::Tensor limit = (passes - Step::kFirstPass).relu() *
                           (most_probability / (Step::kLastPass - Step::kFirstPass));
  const at::Tensor restraint = (probability + log_factor / Step::kLogFactorPerRestraint +
                                Step::kRate * (Step::kLeastLoss - loss))
                                   .relu();
  probability.copy_(restraint.minimum(limit));
  log_factor.copy_(
      (Step::kLogFactorPerRestraint * (restraint - probability)).clamp_max(Step::kMostLogFactor));
  shown_probability.copy_(probability);
  shown_factor.copy_(log_factor.exp());
}

}  // namespace causalgan
