#include "causalgan/image/gan/causal_began.h"
#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>

#include <cstring>
#include <numbers>

namespace causalgan {
namespace {

/// The noise on the labeler's pixels, which a term has only if that noise is switched on.
enum BeganInput : std::size_t {
  kRealPixelNoise = kFirstOwnRealInput,
  kGeneratedPixelNoise = kFirstOwnGeneratedInput,
};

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

  Inputs load(const Batch& batch) const override {
    Inputs inputs = ImageReplica::load(batch);
    if (options().labeler_noise > 0) {
      put_input(inputs.real, kRealPixelNoise,
                draw_pixel_noise(batch.real, Purpose::real_pixel_noise, options()));
      put_input(inputs.generated, kGeneratedPixelNoise,
                draw_pixel_noise(batch.generated, Purpose::generated_pixel_noise, options()));
    }
    return inputs;
  }

  void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const at::Tensor images = images_of(inputs);
    const auto [pass, errors, signs] = reconstruct(images, inputs[kRealTargets]);
    sums.scalars[kDiscriminatorLoss].add_(errors.sum(), slice.weight);
    backward(kDiscriminator, pass, signs.mul_(slice.weight / pixels()),
             {sums.gradients[kDiscriminator]});
    read_labels(kLabeler, under_noise(images, inputs, kRealPixelNoise), inputs[kRealTargets],
                slice.weight, sums.scalars[kLabelerLoss], {sums.gradients[kLabeler]});
  }

  void add_clipped_term(const Slice& slice, const TermInputs& inputs,
                        const ClippedSums& sums) override {
    const at::Tensor images = images_of(inputs);
    const at::Tensor& targets = inputs[kRealTargets];
    const auto [pass, errors, signs] = reconstruct(images, targets);
    RowGradients rows;
    add_row_gradients(kDiscriminator, pass, signs.div_(pixels()), sums.gradient(kDiscriminator),
                      rows);
    sums.add_statistic(kDiscriminatorLoss, errors, slice.weight);
    sums.add_statistic(
        kLabelerLoss,
        add_labeler_rows(under_noise(images, inputs, kRealPixelNoise), targets, sums, rows),
        slice.weight);
    rows.add_clipped(slice.clip, slice.weight);
  }

  // One backward pass through a network serves it and the generator, whose losses differ by a
  // margin.
  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const Pass drawn = forward(kGenerator, inputs[kGeneratorInput]);
    if (began_.is_discriminators_phase(slice.phase))
      return train_discriminators(drawn.output, slice, inputs, sums);
    const auto wanted = [&](Group group) {
      return Wanted{began_.alternates() ? at::Tensor() : at::zeros_like(sums.gradients[group]),
                    /*input=*/true};
    };
    const at::Tensor losses = losses_of(slice.phase, sums);

    const at::Tensor scored = discriminators_weights(inputs[kNatural]);

    const Wanted of_discriminator = wanted(kDiscriminator);
    const auto [pass, errors, signs] = reconstruct(drawn.output, inputs[kGeneratedTargets]);
    losses[kGeneratorLoss].add_(errors.sum(), slice.weight);
    const at::Tensor by_error = signs.mul_(scored * (slice.weight / pixels()));
    const at::Tensor by_image =
        backward(kDiscriminator, pass, by_error, of_discriminator).sub_(by_error);

    const Wanted of_labeler = wanted(kLabeler);
    const Pass read = forward(kLabeler, under_noise(drawn.output, inputs, kGeneratedPixelNoise));
    const auto [loss, gradient] =
        began_.label_loss(read.output, inputs[kGeneratedTargets], slice.weight);
    losses[kGeneratedLabelLoss].add_(loss);
    const at::Tensor by_labels = backward(kLabeler, read, scale_rows(gradient, scored), of_labeler);
    by_image.div_(scored);
    by_labels.div_(scored);
    if (!began_.alternates()) subtract_by_margins(of_discriminator.sums, of_labeler.sums, sums);

    if (options().variety_weight > 0)
      reward_variety(drawn.output, inputs[kTwinInput], slice.weight, by_image, sums);
    if (options().has_third_margin) by_labels.mul_(adaptive_state()[2]);
    backward(kGenerator, drawn, by_image.add_(by_labels, options().labeler_weight),
             {sums.gradients[kGenerator]});
  }

  void adapt(std::size_t phase, const at::Tensor& scalars) override {
    if (phase != began_.adapting_phase()) return;
    const Margin& first = options().image_margin;
    const Margin& second = options().label_margin;
    const Margin& third = options().third_margin;
    const at::Tensor b1 = first.ratio * scalars[kDiscriminatorLoss] - scalars[kGeneratorLoss];
    const at::Tensor b2 = second.ratio * scalars[kLabelerLoss] - scalars[kGeneratedLabelLoss];
    const at::Tensor b3 = third.ratio * b1.relu() - b2.relu();
    adaptive_state()
        .add_(at::stack({first.rate * b1, second.rate * b2, third.rate * b3}))
        .clamp_(0, 1);
    if (!options().has_third_margin) adaptive_state()[2].fill_(1);

    scalars[CausalBegan::kConvergence].copy_(scalars[kDiscriminatorLoss] + scalars[kLabelerLoss] +
                                             b1.abs() + b2.abs() + b3.abs());
    scalars.slice(0, CausalBegan::kFirstMargin).copy_(adaptive_state());
  }

 private:
  struct Reconstruction {
    Pass pass;
    at::Tensor errors;  // Each row's L.
    at::Tensor signs;   // The gradient of L by the reconstruction, times the number of pixels.
  };

  double pixels() const {
    return static_cast<double>(options().image_size) * options().image_size * options().channels;
  }

  /// The weight with which the discriminator and the labeler learn from each generated row, as
  /// [rows, 1, 1, 1]. An altered row's weight is far below float32's rounding but not zero, so that
  /// dividing by it recovers the generator's gradient from the same backward pass.
  at::Tensor discriminators_weights(const at::Tensor& natural) const {
    constexpr double kNextToNothing = 0x1p-30;
    return (natural / (1 - options().altered_share)).clamp_min_(kNextToNothing).view({-1, 1, 1, 1});
  }

  /// Where a phase adds the losses of generated rows. Only the adapting phase keeps them.
  at::Tensor losses_of(std::size_t phase, const Sums& sums) const {
    return phase == began_.adapting_phase() ? sums.scalars : at::zeros_like(sums.scalars);
  }

  void subtract_by_margins(const at::Tensor& discriminator, const at::Tensor& labeler,
                           Sums& sums) const {
    sums.gradients[kDiscriminator].addcmul_(discriminator, adaptive_state()[0], -1);
    sums.gradients[kLabeler].addcmul_(labeler, adaptive_state()[1], -1);
  }

  Reconstruction reconstruct(const at::Tensor& images, const at::Tensor& targets) const {
    Pass pass = forward(kDiscriminator, images, decoder_labels(targets));
    const at::Tensor error = pass.output - images;
    at::Tensor errors = error.abs().mean({1, 2, 3});
    return {std::move(pass), std::move(errors), error.sign_()};
  }

  void train_discriminators(const at::Tensor& fakes, const Slice& slice, const TermInputs& inputs,
                            Sums& sums) const {
    const at::Tensor losses = losses_of(slice.phase, sums);
    const auto [pass, errors, signs] = reconstruct(fakes, inputs[kGeneratedTargets]);
    const at::Tensor of_discriminator = at::zeros_like(sums.gradients[kDiscriminator]);
    learn_from_fakes(kDiscriminator, pass, signs.div_(pixels()), slice, of_discriminator);
    losses[kGeneratorLoss].add_(errors.sum(), slice.weight);

    const Pass read = forward(kLabeler, under_noise(fakes, inputs, kGeneratedPixelNoise));
    const auto [loss, gradient] = began_.label_loss(read.output, inputs[kGeneratedTargets], 1);
    const at::Tensor of_labeler = at::zeros_like(sums.gradients[kLabeler]);
    learn_from_fakes(kLabeler, read, gradient, slice, of_labeler);
    losses[kGeneratedLabelLoss].add_(loss, slice.weight);
    subtract_by_margins(of_discriminator, of_labeler, sums);
  }

  at::Tensor under_noise(const at::Tensor& images, const TermInputs& inputs,
                         BeganInput name) const {
    if (options().labeler_noise == 0) return images;
    const at::Tensor noise = inputs[name].to(at::kFloat).sub_(127.5).permute({0, 3, 1, 2});
    return images.add(noise, options().labeler_noise * std::numbers::sqrt3 / 128);
  }

  void reward_variety(const at::Tensor& images, const at::Tensor& twin_input, float weight,
                      const at::Tensor& by_image, Sums& sums) const {
    const at::Tensor difference = images - forward(kGenerator, twin_input).output;
    const at::Tensor variety = difference.abs().mean({1, 2, 3}, /*keepdim=*/true);
    sums.scalars[CausalBegan::kVariety].add_(variety.sum(), weight);
    by_image.addcmul_(difference.sign_(), (variety < options().variety_limit).to(at::kFloat),
                      -options().variety_weight * weight / pixels());
  }

  const CausalBegan& began_;
};

}  // namespace

CausalBegan::CausalBegan(const ImageData& data, const GanOptions& options, std::uint64_t seed,
                         at::Device device)
    : ImageObjective(data, options, seed, device) {
  scalar_names.insert(scalar_names.end(), {options.variety_weight > 0 ? "variety" : "",
                                           "convergence", "c1", "c2", "c3"});
  adaptive_state = groups.front().weights.new_zeros({3});
  private_scalar_names = scalar_names;
  // A private stage clamps each row's losses to these bounds, which are rarely exceeded after the
  // first steps.
  phases[adapting_phase()].statistics = {{kDiscriminatorLoss, 1}, {kLabelerLoss, 4}};
}

std::unique_ptr<Replica> CausalBegan::make_replica(const ReplicaState& state) const {
  return std::make_unique<BeganReplica>(*this, state);
}

}  // namespace causalgan
