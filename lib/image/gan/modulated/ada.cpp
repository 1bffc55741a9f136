#include "causalgan/image/gan/modulated/ada.h"

#include <ATen/TensorOperators.h>

#include "causalgan/engine/backend/cuda/fused.h"
#include "causalgan/image/gan/modulated/modulated_gan.h"

namespace causalgan {
namespace {

std::vector<at::Tensor> try_ada(at::Device device, at::ScalarType /*type*/) {
  std::vector<at::Tensor> results;
  for (const double passes : {0, 15, 40}) {
    const at::Tensor adaptive_state = kernels::trial_values({3}, device).abs();
    const at::Tensor scalars = kernels::trial_values({ModulatedGan::kPasses + 1}, device).abs();
    adaptive_state[ModulatedGan::kPassesSoFar].add_(passes);
    update_ada(adaptive_state, scalars, 0.75);
    results.insert(results.end(), {adaptive_state.slice(0, 0, 2), adaptive_state, scalars});
  }
  return results;
}

const kernels::Family kAdaKernels("restraining the discriminator", try_ada, /*suits_cpu=*/true);

}  // namespace

void update_ada(const at::Tensor& adaptive_state, const at::Tensor& scalars,
                double most_probability) {
  using Step = kernels::AdaStep;
  const at::Tensor loss = scalars[ModulatedGan::kDiscriminatorLoss];
  const at::Tensor new_passes = scalars[ModulatedGan::kPasses];
  const at::Tensor probability = adaptive_state[ModulatedGan::kProbability];
  const at::Tensor log_factor = adaptive_state[ModulatedGan::kLogPenaltyFactor];
  const at::Tensor passes = adaptive_state[ModulatedGan::kPassesSoFar];
  const at::Tensor shown_probability = scalars[ModulatedGan::kAugmentation];
  const at::Tensor shown_factor = scalars[ModulatedGan::kPenaltyFactor];
  if (kAdaKernels.suits({adaptive_state, scalars})) {
    const kernels::Launch on(adaptive_state);
    on.run(Step{1, on(loss), on(new_passes), on(probability), on(log_factor), on(passes),
                on(shown_probability), on(shown_factor), static_cast<float>(most_probability)});
    return;
  }
  passes.add_(new_passes).clamp_max_(Step::kLastPass);
  const at::Tensor limit = (passes - Step::kFirstPass).relu() *
                           (most_probability / (Step::kLastPass - Step::kFirstPass));
  const at::Tensor strength = (probability + log_factor / Step::kLogFactorPerStrength +
                               Step::kRate * (Step::kLeastLoss - loss))
                                  .relu();
  probability.copy_(strength.minimum(limit));
  log_factor.copy_(
      (Step::kLogFactorPerStrength * (strength - probability)).clamp_max(Step::kMostLogFactor));
  shown_probability.copy_(probability);
  shown_factor.copy_(log_factor.exp());
}

}  // namespace causalgan
