#include "gan/causal_began.h"
#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>

#include <cstring>
#include <numbers>

namespace causalgan {
namespace {

/// Uniform bytes, [rows, side, side, channels].
at::Tensor draw_pixel_noise(const Slice& slice, Purpose purpose, const GanOptions& options) {
  const at::Tensor noise =
      at::empty({slice.count, options.image_size, options.image_size, options.channels}, at::kByte);
  const std::int64_t size = noise.stride(0);
  for (std::int64_t r = 0; r < slice.count; ++r) {
    Random random = slice.random(purpose, r);
    for (std::int64_t i = 0; i < size; i += 8) {
      const std::uint64_t bits = random.bits();
      std::memcpy(noise.data_ptr<std::uint8_t>() + r * size + i, &bits,
                  std::min<std::int64_t>(8, size - i));
    }
  }
  return noise;
}

/// The labels as the decoder reads them: large enough to count beside the code from the start, and
/// 0 for a node that does not condition the image.
at::Tensor decoder_labels(const at::Tensor& targets) {
  return (6 * targets.select(1, 0) - 3) * targets.select(1, 1).sign();
}

class BeganReplica final : public ImageReplica {
  using enum CausalBegan::Group;
  using enum CausalBegan::Scalar;

 public:
  BeganReplica(const CausalBegan& began, ReplicaState state)
      : ImageReplica(began, std::move(state)), began_(began) {}

  /// With labeler noise, that is the last input of each term.
  Inputs load(const Batch& batch) const override {
    Inputs inputs = ImageReplica::load(batch);
    if (options().labeler_noise > 0) {
      inputs.real.push_back(draw_pixel_noise(batch.real, Purpose::real_pixel_noise, options()));
      inputs.generated.push_back(
          draw_pixel_noise(batch.generated, Purpose::generated_pixel_noise, options()));
    }
    return inputs;
  }

  void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const at::Tensor images = images_of(inputs);
    reconstruct(images, inputs[kRealTargets], slice.weight, sums.scalars[kDiscriminatorLoss],
                {sums.gradients[kDiscriminator]});
    read_labels(kLabeler, under_noise(images, inputs), inputs[kRealTargets], slice.weight,
                sums.scalars[kLabelerLoss], {sums.gradients[kLabeler]});
  }

  void add_clipped_term(const Slice& slice, const TermInputs& inputs,
                        const ClippedSums& sums) override {
    const at::Tensor images = images_of(inputs);
    const at::Tensor& targets = inputs[kRealTargets];
    const auto [pass, errors, by_output] = reconstruct_rows(images, targets);
    RowGradients rows;
    add_row_gradients(kDiscriminator, pass, by_output, sums.gradient(kDiscriminator), rows);
    sums.add_statistic(kDiscriminatorLoss, errors, slice.weight);
    sums.add_statistic(kLabelerLoss,
                       add_labeler_rows(under_noise(images, inputs), targets, sums, rows),
                       slice.weight);
    rows.add_clipped(slice.clip, slice.weight);
  }

  // One backward pass through a network serves it and the generator, whose losses differ by a
  // margin.
  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const Pass drawn = forward(kGenerator, inputs[kGeneratorInput]);
    if (began_.is_judges_phase(slice.phase)) return train_judges(drawn.output, slice, inputs, sums);
    const auto wanted = [&](Group judge) {
      return Wanted{began_.alternates() ? at::Tensor() : at::zeros_like(sums.gradients[judge]),
                    /*input=*/true};
    };
    const at::Tensor losses = losses_of(slice.phase, sums);

    const Wanted of_discriminator = wanted(kDiscriminator);
    const at::Tensor by_image = reconstruct(drawn.output, inputs[kGeneratedTargets], slice.weight,
                                            losses[kGeneratorLoss], of_discriminator);
    const Wanted of_labeler = wanted(kLabeler);
    const at::Tensor by_labels =
        read_labels(kLabeler, under_noise(drawn.output, inputs), inputs[kGeneratedTargets],
                    slice.weight, losses[kGeneratedLabelLoss], of_labeler);
    if (!began_.alternates()) subtract_by_margins(of_discriminator.sums, of_labeler.sums, sums);

    if (options().variety_weight > 0)
      reward_variety(drawn.output, inputs[kTwinInput], slice.weight, by_image, sums);
    if (options().has_third_margin) by_labels.mul_(steering()[2]);
    backward(kGenerator, drawn, by_image.add_(by_labels, options().labeler_weight),
             {sums.gradients[kGenerator]});
  }

  void steer(std::size_t phase, const at::Tensor& scalars) override {
    if (phase != began_.steering_phase()) return;
    const Margin& first = options().image_margin;
    const Margin& second = options().label_margin;
    const Margin& third = options().third_margin;
    const at::Tensor b1 = first.ratio * scalars[kDiscriminatorLoss] - scalars[kGeneratorLoss];
    const at::Tensor b2 = second.ratio * scalars[kLabelerLoss] - scalars[kGeneratedLabelLoss];
    const at::Tensor b3 = third.ratio * b1.relu() - b2.relu();
    steering().add_(at::stack({first.rate * b1, second.rate * b2, third.rate * b3})).clamp_(0, 1);
    if (!options().has_third_margin) steering()[2].fill_(1);

    scalars[CausalBegan::kConvergence].copy_(scalars[kDiscriminatorLoss] + scalars[kLabelerLoss] +
                                             b1.abs() + b2.abs() + b3.abs());
    scalars.slice(0, CausalBegan::kFirstMargin).copy_(steering());
  }

 private:
  struct Reconstruction {
    Pass pass;
    at::Tensor errors;     // each row's L
    at::Tensor by_output;  // its gradient
  };

  /// Where a phase adds the losses of generated rows. Only those that steer are kept.
  at::Tensor losses_of(std::size_t phase, const Sums& sums) const {
    return phase == began_.steering_phase() ? sums.scalars : at::zeros_like(sums.scalars);
  }

  void subtract_by_margins(const at::Tensor& discriminator, const at::Tensor& labeler,
                           Sums& sums) const {
    sums.gradients[kDiscriminator].addcmul_(discriminator, steering()[0], -1);
    sums.gradients[kLabeler].addcmul_(labeler, steering()[1], -1);
  }

  Reconstruction reconstruct_rows(const at::Tensor& images, const at::Tensor& targets) const {
    Pass pass = forward(kDiscriminator, images, decoder_labels(targets));
    const at::Tensor error = pass.output - images;
    return {std::move(pass), error.abs().mean({1, 2, 3}), error.sign().div_(images[0].numel())};
  }

  void train_judges(const at::Tensor& fakes, const Slice& slice, const TermInputs& inputs,
                    Sums& sums) const {
    const at::Tensor losses = losses_of(slice.phase, sums);
    const auto [pass, errors, by_output] = reconstruct_rows(fakes, inputs[kGeneratedTargets]);
    const at::Tensor of_discriminator = at::zeros_like(sums.gradients[kDiscriminator]);
    learn_from_fakes(kDiscriminator, pass, by_output, slice, of_discriminator);
    losses[kGeneratorLoss].add_(errors.sum(), slice.weight);

    const Pass read = forward(kLabeler, under_noise(fakes, inputs));
    const auto [loss, gradient] = began_.label_loss(read.output, inputs[kGeneratedTargets], 1);
    const at::Tensor of_labeler = at::zeros_like(sums.gradients[kLabeler]);
    learn_from_fakes(kLabeler, read, gradient, slice, of_labeler);
    losses[kGeneratedLabelLoss].add_(loss, slice.weight);
    subtract_by_margins(of_discriminator, of_labeler, sums);
  }

  at::Tensor under_noise(const at::Tensor& images, const TermInputs& inputs) const {
    if (options().labeler_noise == 0) return images;
    const at::Tensor noise = inputs.back().to(at::kFloat).sub_(127.5).permute({0, 3, 1, 2});
    return images.add(noise, options().labeler_noise * std::numbers::sqrt3 / 128);
  }

  void reward_variety(const at::Tensor& images, const at::Tensor& twin_input, float weight,
                      const at::Tensor& by_image, Sums& sums) const {
    const at::Tensor difference = images - forward(kGenerator, twin_input).output;
    const at::Tensor variety = difference.abs().mean({1, 2, 3}, /*keepdim=*/true);
    sums.scalars[CausalBegan::kVariety].add_(variety.sum(), weight);
    by_image.addcmul_(difference.sign_(), (variety < options().variety_limit).to(at::kFloat),
                      -options().variety_weight * weight / static_cast<double>(images[0].numel()));
  }

  /// Adds `weight` times each image's L to `loss_sum`, and differentiates that.
  at::Tensor reconstruct(const at::Tensor& images, const at::Tensor& targets, float weight,
                         const at::Tensor& loss_sum, const Wanted& wanted) const {
    const double scale = weight / static_cast<double>(images[0].numel());
    const Pass pass = forward(kDiscriminator, images, decoder_labels(targets));
    const at::Tensor error = pass.output - images;
    loss_sum.add_(error.abs().sum(), scale);
    const at::Tensor by_error = error.sign_().mul_(scale);
    const at::Tensor by_input = backward(kDiscriminator, pass, by_error, wanted);
    return wanted.input ? by_input.sub_(by_error) : at::Tensor();
  }

  const CausalBegan& began_;
};

}  // namespace

CausalBegan::CausalBegan(const ImageData& data, const GanOptions& options, std::uint64_t seed,
                         at::Device device)
    : ImageObjective(data, options, seed, device) {
  scalar_names.insert(scalar_names.end(), {options.variety_weight > 0 ? "variety" : "",
                                           "convergence", "c1", "c2", "c3"});
  steering = groups.front().weights.new_zeros({3});
  private_scalar_names = scalar_names;
  // Errors beyond these are rare after the first steps.
  phases[steering_phase()].statistics = {{kDiscriminatorLoss, 1}, {kLabelerLoss, 4}};
}

std::unique_ptr<Replica> CausalBegan::make_replica(const ReplicaState& state) const {
  return std::make_unique<BeganReplica>(*this, state);
}

}  // namespace causalgan
