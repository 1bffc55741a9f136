#include "causalgan/image/gan/causal_gan.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/softplus.h>

#include <cmath>

#include "causalgan/image/gan/recipe_parts.h"

namespace causalgan {
namespace {

class CausalGanReplica final : public ImageReplica {
  using enum CausalGan::Group;
  using enum CausalGan::Scalar;

 public:
  CausalGanReplica(const CausalGan& gan, ReplicaState state)
      : ImageReplica(gan, std::move(state)), gan_(gan) {}

  void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    discriminate_reals(slice, inputs, sums);
  }

  void add_clipped_term(const Slice& slice, const TermInputs& inputs,
                        const ClippedSums& sums) override {
    const at::Tensor images = images_of(inputs);
    const Pass scored = forward(kDiscriminator, images);
    RowGradients rows;
    add_row_gradients(kDiscriminator, scored, -(-scored.output).sigmoid(),
                      sums.gradient(kDiscriminator), rows);
    add_labeler_rows(images, inputs[kRealTargets], sums, rows);
    rows.add_clipped(slice.clip, slice.weight);
  }

  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const at::Tensor& targets = inputs[kGeneratedTargets];
    const Pass drawn = forward(kGenerator, inputs[kGeneratorInput]);
    if (gan_.is_discriminators_phase(slice.phase)) {
      const Pass scored = forward(kDiscriminator, drawn.output);
      return learn_from_fakes(kDiscriminator, scored, scored.output.sigmoid(), slice,
                              sums.gradients[kDiscriminator]);
    }

    const at::Tensor by_image = discriminate_fakes(drawn.output, inputs[kNatural], slice, sums);
    by_image.add_(read_labels(kLabeler, drawn.output, targets, slice.weight,
                              sums.scalars[kGeneratedLabelLoss], {{}, /*input=*/true}),
                  gan_.options.labeler_weight);
    if (gan_.has_anti_labeler()) {
      by_image.addcmul_(read_labels(kAntiLabeler, drawn.output, targets, slice.weight,
                                    sums.scalars[kAntiLabelerLoss],
                                    {sums.gradients[kAntiLabeler], /*input=*/true}),
                        inputs[kAntiLabelerWeight], -1);
    }
    backward(kGenerator, drawn, by_image, {sums.gradients[kGenerator]});
  }

 private:
  /// Returns the gradient of the generator's loss by the images. Unless the model alternates, it
  /// also adds the discriminator's.
  ///
  /// A row has one logit, so one backward pass serves the discriminator's loss, its penalty and
  /// the generator's loss: their gradients differ by a factor for each row.
  at::Tensor discriminate_fakes(const at::Tensor& images, const at::Tensor& natural,
                                const Slice& slice, Sums& sums) const {
    const Network& discriminator = gan_.networks[kDiscriminator];
    const Pass scored = forward(kDiscriminator, images);
    const at::Tensor& logits = scored.output;
    sums.scalars[kGeneratorLoss].add_(at::softplus(-logits).sum(), slice.weight);

    std::vector<at::Tensor> trail;
    const at::Tensor slope =  // of the logit by the image
        discriminator.backward(scored, logits.new_ones(logits.sizes()), {{}, /*input=*/true},
                               &trail);
    if (!gan_.alternates()) {
      const at::Tensor& gradient = sums.gradients[kDiscriminator];
      const at::Tensor shown = natural * (slice.weight / (1 - gan_.options.altered_share));
      sums.scalars[kDiscriminatorLoss].add_((at::softplus(logits) * shown).sum());
      discriminator.add_weighted_gradient(scored, trail, logits.sigmoid() * shown, gradient);
      if (const double penalty = gan_.penalty_weight(slice.step); penalty > 0) {
        discriminator.add_penalty_gradient(scored, trail, slope * (2 * penalty * slice.weight),
                                           gradient);
      }
    }
    return scale_rows(slope, (-logits).sigmoid() * -slice.weight);
  }

  const CausalGan& gan_;
};

}  // namespace

ImageRecipe causal_gan_recipe() {
  return {.name = "dcgan",
          .title = "CausalGAN",
          .own_options = {declare_image_penalty, declare_anti_labeler, declare_altered_share},
          .make_networks =
              [](const GanOptions& options, int label_features) {
                // Labels are easier to read from generated images, so half the width is enough.
                return causal_gan_networks(options, label_features,
                                           (options.encoder_width() + 1) / 2);
              },
          .make_objective = construct_objective<CausalGan>,
          .demo_steps = 1500,
          .why_not_private = "",
          .use_private_defaults =
              [](GanOptions& options) {
                options.discriminator_rate = 3e-3;
                options.labeler_weight = 1;
              }};
}

double CausalGan::penalty_weight(std::int64_t step) const {
  constexpr int kEvery = 4;  // as in StyleGAN2's lazy regularisation
  if (step % kEvery != 0) return 0;
  // Spread over more pixels, the same function has a smaller squared gradient.
  return kEvery * options.penalty_weight * std::pow(options.image_size / 32.0, 2);
}

std::unique_ptr<Replica> CausalGan::make_replica(const ReplicaState& state) const {
  return std::make_unique<CausalGanReplica>(*this, state);
}

}  // namespace causalgan
