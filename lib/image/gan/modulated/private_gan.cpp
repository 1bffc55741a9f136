#include "causalgan/image/gan/modulated/private_gan.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/softplus.h>

#include "causalgan/image/gan/modulated/safe_augmentations.h"
#include "causalgan/image/gan/start/start_objective.h"

namespace causalgan {
namespace {

class PrivateModulatedReplica final : public ImageReplica {
  using enum ImageObjective::Group;
  using enum ImageObjective::Scalar;
  static constexpr std::size_t kRealLabels = kFirstOwnRealInput;
  static constexpr std::size_t kAnchor = kFirstOwnGeneratedInput;

 public:
  PrivateModulatedReplica(const PrivateModulatedGan& gan, const ReplicaState& state)
      : ImageReplica(gan, state), gan_(gan) {}

  Inputs load(const Batch& batch) const override {
    Inputs inputs = ImageReplica::load(batch);
    const Labels& labels = gan_.data.labels;
    put_input(inputs.real, kRealLabels,
              label_features(labels.schema, labels.gather(batch.real.rows)));
    if (gan_.anchor && !gan_.is_discriminators_phase(batch.generated.phase))
      put_input(inputs.generated, kAnchor, gan_.anchor(inputs.generated[kGeneratorInput]));
    return inputs;
  }

  void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const Pass scored = forward(kDiscriminator, images_of(inputs), inputs[kRealLabels]);
    sums.scalars[kDiscriminatorLoss].add_(at::softplus(-logits_of(scored)).sum(), slice.weight);
    backward(kDiscriminator, scored, as_real(scored) * slice.weight,
             {sums.gradients[kDiscriminator]});
  }

  void add_clipped_term(const Slice& slice, const TermInputs& inputs,
                        const ClippedSums& sums) override {
    const Pass scored = forward(kDiscriminator, images_of(inputs), inputs[kRealLabels]);
    RowGradients rows;
    add_row_gradients(kDiscriminator, scored, as_real(scored), sums.gradient(kDiscriminator), rows);
    rows.add_clipped(slice.clip, slice.weight);
  }

  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const at::Tensor& input = inputs[kGeneratorInput];
    const Pass drawn = forward(kGenerator, input);
    const Pass scored =
        forward(kDiscriminator, drawn.output.clamp(-1, 1), input.slice(1, options().noise_size));
    if (gan_.is_discriminators_phase(slice.phase)) {
      return learn_from_fakes(kDiscriminator, scored, padded(scored, logits_of(scored).sigmoid()),
                              slice, sums.gradients[kDiscriminator]);
    }
    sums.scalars[kGeneratorLoss].add_(at::softplus(-logits_of(scored)).sum(), slice.weight);
    const at::Tensor by_image =
        backward(kDiscriminator, scored, as_real(scored) * slice.weight, {{}, /*input=*/true});
    if (gan_.anchor) {
      constexpr double kAnchorWeight = 5;
      by_image.add_(drawn.output.clamp(-1, 1) - inputs[kAnchor],
                    2 * kAnchorWeight * slice.weight / static_cast<double>(by_image[0].numel()));
    }
    backward(kGenerator, drawn, through_clamp(drawn.output, by_image),
             {sums.gradients[kGenerator]});
  }

 private:
  static at::Tensor logits_of(const Pass& scored) { return scored.output.slice(1, 0, 1); }

  /// A gradient by the logits, with zeros for the discriminator's readings of the labels.
  static at::Tensor padded(const Pass& scored, const at::Tensor& by_logits) {
    return at::constant_pad_nd(by_logits, {0, scored.output.size(1) - 1});
  }

  /// The gradient of softplus(-D).
  static at::Tensor as_real(const Pass& scored) {
    return padded(scored, -(-logits_of(scored)).sigmoid());
  }

  const PrivateModulatedGan& gan_;
};

}  // namespace

PrivateModulatedGan::PrivateModulatedGan(const ImageData& data, const GanOptions& options,
                                         std::uint64_t seed, at::Device device)
    : ImageObjective(data, options, seed, device) {
  scalar_names.resize(kDiscriminatorLoss + 1);
  private_scalar_names.resize(scalar_names.size());
}

std::unique_ptr<Replica> PrivateModulatedGan::make_replica(const ReplicaState& state) const {
  return std::make_unique<PrivateModulatedReplica>(*this, state);
}

double PrivateModulatedGan::rate_factor(std::int64_t step, std::int64_t steps) const {
  return ImageObjective::rate_factor(step, steps) * falling_rate(step, steps);
}

}  // namespace causalgan
