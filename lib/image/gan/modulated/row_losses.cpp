#include "causalgan/image/gan/modulated/row_losses.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/softplus.h>

#include "causalgan/engine/backend/cuda/fused.h"
#include "causalgan/image/gan/image_objective.h"

namespace causalgan {
namespace {

using Loss = ImageObjective::Scalar;
static_assert(Loss::kGeneratorLoss == 0 && Loss::kDiscriminatorLoss == 1 &&
                  Loss::kLabelerLoss == 2 && Loss::kGeneratedLabelLoss == 3,
              "the kernels know the scalars by their places");

std::vector<at::Tensor> try_row_losses(at::Device device, at::ScalarType /*type*/) {
  const auto values = [&](std::int64_t columns) {
    return kernels::trial_values({150, columns}, device);
  };
  const at::Tensor output = 4 * values(6);
  const LossAndGradient labels{values(5).abs(), values(5)};
  const at::Tensor scalars = kernels::trial_values({4}, device);
  const at::Tensor by_real = add_real_losses(output, labels, 0.25F, scalars);
  const auto [by_output, shown, of_discriminator, of_generator] = add_generated_losses(
      output, labels, {(values(1) > 0).to(at::kFloat), values(1), 0.25F, 0.5F, 2}, scalars);
  return {by_real, by_output, shown, of_discriminator, of_generator, scalars};
}

const kernels::Family kRowLossKernels("the GAN's losses", try_row_losses, /*suits_cpu=*/true);

bool suits_loss_kernels(std::initializer_list<at::Tensor> tensors) {
  return kRowLossKernels.suits(tensors) &&
         std::ranges::all_of(tensors, [](const at::Tensor& x) { return x.is_contiguous(); });
}

kernels::OverLogits over_logits(const at::Tensor& output, const LossAndGradient& labels,
                                const at::Tensor& by_output) {
  const kernels::Launch on(output);
  return {1,
          kernels::index_of(output.numel()),
          kernels::index_of(output.size(1) - 1),
          on(output),
          on(labels.loss),
          on(labels.gradient),
          on(by_output)};
}

}  // namespace

at::Tensor add_real_losses(const at::Tensor& output, const LossAndGradient& labels, float weight,
                           const at::Tensor& scalars) {
  if (suits_loss_kernels({output, labels.loss, labels.gradient, scalars})) {
    at::Tensor by_output = output.new_empty(output.sizes());
    const kernels::Launch on(output);
    on.run(kernels::RealLosses{over_logits(output, labels, by_output),
                               on(scalars[Loss::kDiscriminatorLoss]), weight});
    return by_output;
  }
  const at::Tensor logits = output.slice(1, 0, 1);
  scalars[Loss::kDiscriminatorLoss].add_(at::softplus(-logits).sum(), weight);
  scalars[Loss::kLabelerLoss].add_(labels.loss.sum());
  return at::cat({(-logits).sigmoid() * -weight, labels.gradient}, 1);
}

GeneratedGradients add_generated_losses(const at::Tensor& output, const LossAndGradient& labels,
                                        const GeneratedRows& rows, const at::Tensor& scalars) {
  const auto& [natural, guided, weight, shown_weight, labeler_weight] = rows;
  if (suits_loss_kernels({output, labels.loss, labels.gradient, natural, guided, scalars})) {
    const at::Tensor factors = output.new_empty({3, output.size(0), 1});
    GeneratedGradients result{output.new_empty(output.sizes()), factors[0], factors[1], factors[2]};
    const kernels::Launch on(output);
    on.run(kernels::GeneratedLosses{over_logits(output, labels, result.by_output), on(natural),
                                    on(guided), on(scalars), on(result.shown),
                                    on(result.of_discriminator), on(result.of_generator), weight,
                                    shown_weight, labeler_weight});
    return result;
  }
  const at::Tensor logits = output.slice(1, 0, 1);
  const at::Tensor is_natural = natural > 0;
  const at::Tensor shown = natural * shown_weight;
  scalars[Loss::kGeneratorLoss].add_(at::softplus(-logits).sum(), weight);
  scalars[Loss::kDiscriminatorLoss].add_((at::softplus(logits) * shown).sum());
  scalars[Loss::kGeneratedLabelLoss].add_((labels.loss * shown).sum());
  const at::Tensor by_logits = -(-logits).sigmoid();
  return {at::cat({natural.where(is_natural, by_logits * (1 - guided)),
                   labels.gradient * ((1 - natural) * labeler_weight)},
                  1),
          shown, logits.sigmoid() * shown, by_logits.where(is_natural, 1) * weight};
}

}  // namespace causalgan
