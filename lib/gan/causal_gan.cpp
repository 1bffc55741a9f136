#include "gan/causal_gan.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/full.h>
#include <ATen/ops/softplus.h>

#include <cmath>

#include "gan/networks.h"

namespace causalgan {
namespace {

/// Class weights come from the controller, so that only the real term ever reads real rows.
LabelLoss balanced_label_loss(const Controller& controller, std::uint64_t seed) {
  constexpr std::int64_t kRows = 20'000;
  return LabelLoss(controller.model.schema, controller.generate(kRows, [&](std::int64_t r) {
    return Random(seed, Purpose::generated_labels, 0, r);
  }));
}

class CausalGanReplica final : public Replica {
  using enum CausalGan::Group;
  using enum CausalGan::Scalar;

 public:
  CausalGanReplica(const CausalGan& gan, ReplicaState state)
      : gan_(gan), state_(std::move(state)) {}

  bool is_staged() const override { return true; }

  Inputs load(const Batch& batch) const override {
    const Slice& fake = batch.generated;
    Inputs inputs = {
        load_real_inputs(gan_.data, gan_.label_loss, batch.real, state_.resident.defined()),
        load_generated_inputs(gan_.data, gan_.label_loss, gan_.options, fake)};
    // An input, as it changes with every step.
    inputs.generated.push_back(
        at::full({fake.count, 1, 1, 1}, gan_.anti_labeler_weight(fake.step), at::kFloat));
    return inputs;
  }

  void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const at::Tensor images = real_images(gan_.data, inputs, state_.resident);
    {
      const Pass judged = forward(kDiscriminator, images);
      sums.scalars[kDiscriminatorLoss].add_(at::softplus(-judged.output).sum(), slice.weight);
      backward(kDiscriminator, judged, (-judged.output).sigmoid() * -slice.weight,
               {sums.gradients[kDiscriminator]});
    }
    read_labels(kLabeler, images, inputs[kRealTargets], slice.weight, sums.scalars[kLabelerLoss],
                {sums.gradients[kLabeler]});
  }

  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const at::Tensor& targets = inputs[kGeneratedTargets];
    const Pass drawn = forward(kGenerator, inputs[kGeneratorInput]);

    const at::Tensor by_image = judge_fakes(drawn.output, inputs[kNatural], slice, sums);
    by_image.add_(read_labels(kLabeler, drawn.output, targets, slice.weight,
                              sums.scalars[kGeneratedLabelLoss], {{}, /*input=*/true}),
                  gan_.options.labeler_weight);
    if (gan_.has_anti_labeler()) {
      by_image.addcmul_(read_labels(kAntiLabeler, drawn.output, targets, slice.weight,
                                    sums.scalars[kAntiLabelerLoss],
                                    {sums.gradients[kAntiLabeler], /*input=*/true}),
                        inputs.back(), -1);
    }
    backward(kGenerator, drawn, by_image, {sums.gradients[kGenerator]});
  }

 private:
  Pass forward(CausalGan::Group group, const at::Tensor& input) const {
    return gan_.networks[group].forward(state_.weights[group], input);
  }

  at::Tensor backward(CausalGan::Group group, const Pass& pass, const at::Tensor& gradient,
                      const Wanted& wanted) const {
    return gan_.networks[group].backward(pass, gradient, wanted);
  }

  /// Runs a labeler both ways, and adds its loss to `loss_sum`.
  at::Tensor read_labels(CausalGan::Group labeler, const at::Tensor& images,
                         const at::Tensor& targets, float weight, const at::Tensor& loss_sum,
                         const Wanted& wanted) const {
    const Pass pass = forward(labeler, images);
    const auto [loss, gradient] = gan_.label_loss(pass.output, targets, weight);
    loss_sum.add_(loss);
    return backward(labeler, pass, gradient, wanted);
  }

  /// Adds the discriminator's gradient, and returns that of the generator's loss by the images.
  ///
  /// A row has one logit, so one backward pass serves the discriminator's loss, its penalty and
  /// the generator's loss: their gradients differ by a factor for each row.
  at::Tensor judge_fakes(const at::Tensor& images, const at::Tensor& natural, const Slice& slice,
                         Sums& sums) const {
    const Network& discriminator = gan_.networks[kDiscriminator];
    const at::Tensor& gradient = sums.gradients[kDiscriminator];
    const at::Tensor shown = natural * (slice.weight / (1 - gan_.options.altered_share));
    const Pass judged = forward(kDiscriminator, images);
    const at::Tensor& logits = judged.output;
    sums.scalars[kDiscriminatorLoss].add_((at::softplus(logits) * shown).sum());
    sums.scalars[kGeneratorLoss].add_(at::softplus(-logits).sum(), slice.weight);

    std::vector<at::Tensor> trail;
    const at::Tensor slope =  // of the logit by the image
        discriminator.backward(judged, logits.new_ones(logits.sizes()), {{}, /*input=*/true},
                               &trail);
    discriminator.add_weighted_gradient(judged, trail, logits.sigmoid() * shown, gradient);
    if (const double penalty = gan_.penalty_weight(slice.step); penalty > 0) {
      discriminator.add_penalty_gradient(judged, trail, slope * (2 * penalty * slice.weight),
                                         gradient);
    }
    return scale_rows(slope, (-logits).sigmoid() * -slice.weight);
  }

  const CausalGan& gan_;
  ReplicaState state_;
};

}  // namespace

CausalGan::CausalGan(const ImageData& data, const GanOptions& options, std::uint64_t seed,
                     at::Device device)
    : data(data), options(options), label_loss(balanced_label_loss(data.controller, seed)) {
  phases.emplace_back();
  const auto add = [&](const char* name, Network network, double rate, double average_decay = 0) {
    // No momentum: with simultaneous updates it makes the generator circle from mode to mode.
    phases.front().groups.push_back(groups.size());
    groups.emplace_back(name, network.layout(), AdamOptions{rate, 0, 0.99, 1e-7, average_decay},
                        Random(seed, Purpose::initial_weights, 1, groups.size()), device);
    networks.push_back(std::move(network));
  };
  const int features = data.controller.model.features();
  add("generator", make_generator(options, features), options.generator_rate,
      options.average_decay);
  add("discriminator", make_encoder(options, options.width, 1), options.discriminator_rate);
  add("labeler", make_encoder(options, options.width, features), options.discriminator_rate);
  scalar_names = {"generator", "discriminator", "labeler", "generated_labels"};
  if (has_anti_labeler()) {
    // Labels are easier to read from generated images, so half the width is enough.
    add("anti_labeler", make_encoder(options, (options.width + 1) / 2, features),
        options.discriminator_rate);
    scalar_names.emplace_back("anti_labeler");
  }
}

double CausalGan::penalty_weight(std::int64_t step) const {
  constexpr int kEvery = 4;  // as in StyleGAN2's lazy regularisation
  if (step % kEvery != 0) return 0;
  // Spread over more pixels, the same function has a smaller squared gradient.
  return kEvery * options.penalty_weight * std::pow(options.image_size / 32.0, 2);
}

double CausalGan::anti_labeler_weight(std::int64_t step) const {
  const double decay = std::exp(static_cast<double>(1 - step) / options.anti_labeler_decay);
  // A weight this small does nothing but make slow subnormal numbers.
  return decay < 1e-9 ? 0 : options.anti_labeler_weight * decay;
}

std::unique_ptr<Replica> CausalGan::make_replica(const ReplicaState& state) const {
  return std::make_unique<CausalGanReplica>(*this, state);
}

}  // namespace causalgan
