#include "causalgan/image/gan/paper_gan.h"
#include <ATen/TensorOperators.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/softplus.h>

#include <cmath>

#include "causalgan/image/gan/generator.h"
#include "causalgan/image/gan/recipe_parts.h"

namespace causalgan {
namespace {

/// The generator's loss for each row, and its derivative by the logit.
LossAndGradient adversarial_loss(AdversarialLoss kind, const at::Tensor& logits) {
  if (kind == AdversarialLoss::both) return {-logits, -at::ones_like(logits)};
  if (kind == AdversarialLoss::minimax) return {-at::softplus(logits), -logits.sigmoid()};
  return {at::softplus(-logits), -(-logits).sigmoid()};
}

class PaperGanReplica final : public ImageReplica {
  using enum PaperGan::Group;
  using enum PaperGan::Scalar;

 public:
  PaperGanReplica(const PaperGan& gan, ReplicaState state)
      : ImageReplica(gan, std::move(state)), has_anti_labeler_(gan.has_anti_labeler()) {}

  void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    discriminate_reals(slice, inputs, sums);
  }

  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const bool joint = slice.phase == PaperGan::kJoint;
    const Pass drawn = forward(kGenerator, inputs[kGeneratorInput]);
    const at::Tensor by_image = discriminate_fakes(drawn.output, slice, sums);

    const at::Tensor label_loss = sums.scalars[kGeneratedLabelLoss];
    const Wanted input_alone{{}, /*input=*/true};
    by_image.add_(
        options().label_loss == LabelLossKind::swapped
            ? read_swapped(kLabeler, drawn.output, inputs, slice.weight, label_loss, input_alone)
            : read_labels(kLabeler, drawn.output, inputs[kGeneratedTargets], slice.weight,
                          label_loss, input_alone),
        options().labeler_weight);
    if (has_anti_labeler_) {
      const Wanted wanted{joint ? sums.gradients[kAntiLabeler] : at::Tensor(), /*input=*/true};
      by_image.addcmul_(read_swapped(kAntiLabeler, drawn.output, inputs, slice.weight,
                                     sums.scalars[kAntiLabelerLoss], wanted),
                        inputs[kAntiLabelerWeight], -1);
    }
    backward(kGenerator, drawn, by_image, {sums.gradients[kGenerator]});
  }

  /// Leaves a step with the losses of its second update.
  void adapt(std::size_t phase, const at::Tensor& scalars) override {
    const at::Tensor real_losses = scalars.narrow(0, kDiscriminatorLoss, 2);
    if (phase == PaperGan::kFirstAlone) scalars.zero_();
    if (phase == PaperGan::kJoint) adaptive_state().copy_(real_losses);
    if (phase == PaperGan::kSecondAlone) real_losses.copy_(adaptive_state());
  }

 private:
  /// Returns the gradient of the generator's loss by the images. As the rows are coupled, the
  /// discriminator's own loss needs a backward pass of its own.
  at::Tensor discriminate_fakes(const at::Tensor& images, const Slice& slice, Sums& sums) const {
    const Pass scored = forward(kDiscriminator, images);
    const at::Tensor& logits = scored.output;
    if (slice.phase == PaperGan::kJoint) {
      sums.scalars[kDiscriminatorLoss].add_(at::softplus(logits).sum(), slice.weight);
      backward(kDiscriminator, scored, logits.sigmoid() * slice.weight,
               {sums.gradients[kDiscriminator]});
    }
    const auto [loss, gradient] = adversarial_loss(options().adversarial_loss, logits);
    sums.scalars[kGeneratorLoss].add_(loss.sum(), slice.weight);
    return backward(kDiscriminator, scored, gradient * slice.weight, {{}, /*input=*/true});
  }

  /// As read_labels, with the swapped cross-entropy.
  at::Tensor read_swapped(Group labeler, const at::Tensor& images, const TermInputs& inputs,
                          float weight, const at::Tensor& loss_sum, const Wanted& wanted) const {
    const at::Tensor& t = inputs[kBlurredLogits];
    const at::Tensor weights = inputs[kGeneratedTargets].select(1, 1) * weight;
    const Pass pass = forward(labeler, images);
    const at::Tensor p = pass.output.sigmoid();
    loss_sum.add_(((at::softplus(t) - t * p) * weights).sum());
    return backward(labeler, pass, (t * p * (p - 1)).hardshrink(kNegligibleGradient) * weights,
                    wanted);
  }

  bool has_anti_labeler_;
};

float blurred_feature(float value, const GanOptions& options, const Random& random) {
  const float label = blurred_label(value, options, random);
  return options.label_input == LabelInput::logits ? std::log(label / (1 - label)) : label;
}

void declare_paper_gan(const OptionSection& section, GanOptions& options) {
  section.add(options.adversarial_loss,
              {{"non-saturating", AdversarialLoss::non_saturating},
               {"minimax", AdversarialLoss::minimax},
               {"both", AdversarialLoss::both}},
              {.flag = "adversarial-loss",
               .key = "adversarial_loss",
               .help = "The generator's loss on the discriminator's verdict"});
  section.add(options.label_input, {{"logits", LabelInput::logits}, {"labels", LabelInput::labels}},
              {.flag = "label-input",
               .key = "label_input",
               .help = "The form in which the generator reads the labels",
               .on_resume = OnResume::fixed});
  section.add(options.label_noise,
              {.flag = "label-noise",
               .key = "label_noise",
               .help = "Add noise to the labels, which the generator reads as 0.3 and 0.7",
               .negatable = true});
}

}  // namespace

ImageRecipe paper_gan_recipe() {
  GanOptions defaults = paper_model_defaults();
  defaults.width = 64;
  defaults.noise_size = 100;
  defaults.generator_rate = defaults.discriminator_rate = 2e-4;
  defaults.beta1 = 0.5;
  defaults.label_loss = LabelLossKind::swapped;
  return {.name = "dcgan",
          .title = "CausalGAN",
          .defaults = defaults,
          .own_options = {declare_anti_labeler, declare_label_rounding, declare_paper_gan},
          .make_networks =
              [](const GanOptions& options, int label_features) {
                return causal_gan_networks(options, label_features, options.encoder_width());
              },
          .make_objective = construct_objective<PaperGan>,
          .architecture = paper_dcgan_architecture(),
          .steps = 100'000,
          .why_not_private =
              "BatchNorm and minibatch features couple the rows of a batch, so no row has a "
              "gradient of its own",
          .couples_rows = true,
          .steps_per_batch = PaperGan::kStepsPerBatch,
          .floats_per_width = 6,
          .binary_feature = blurred_feature,
          .blurs_labels = true};
}

PaperGan::PaperGan(const ImageData& data, const GanOptions& options, std::uint64_t seed,
                   at::Device device)
    : ImageObjective(data, options, seed, device) {
  const Phase alone{{kGenerator}, /*has_real_term=*/false};
  phases = {alone, phases.front(), alone};
  adaptive_state = groups.front().weights.new_zeros({2});
}

bool PaperGan::runs(std::int64_t step, std::size_t phase) const {
  return phase == kFirstAlone ||
         phase == ((step - 1) % kStepsPerBatch == 0 ? kJoint : kSecondAlone);
}

std::unique_ptr<Replica> PaperGan::make_replica(const ReplicaState& state) const {
  return std::make_unique<PaperGanReplica>(*this, state);
}

}  // namespace causalgan
