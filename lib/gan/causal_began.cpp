#include "gan/causal_began.h"
#include <ATen/TensorOperators.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>

namespace causalgan {
namespace {

class BeganReplica final : public ImageReplica {
  using enum CausalBegan::Group;
  using enum CausalBegan::Scalar;

 public:
  BeganReplica(const CausalBegan& began, ReplicaState state)
      : ImageReplica(began, std::move(state)) {}

  void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const at::Tensor images = images_of(inputs);
    reconstruct(images, slice.weight, sums.scalars[kDiscriminatorLoss],
                {sums.gradients[kDiscriminator]});
    read_labels(kLabeler, images, inputs[kRealTargets], slice.weight, sums.scalars[kLabelerLoss],
                {sums.gradients[kLabeler]});
  }

  // One backward pass through a network serves it and the generator, whose losses differ by a
  // margin.
  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const Pass drawn = forward(kGenerator, inputs[kGeneratorInput]);

    at::Tensor gradient = at::zeros_like(sums.gradients[kDiscriminator]);
    const at::Tensor by_image = reconstruct(
        drawn.output, slice.weight, sums.scalars[kGeneratorLoss], {gradient, /*input=*/true});
    sums.gradients[kDiscriminator].addcmul_(gradient, steering()[0], -1);

    gradient = at::zeros_like(sums.gradients[kLabeler]);
    const at::Tensor by_labels =
        read_labels(kLabeler, drawn.output, inputs[kGeneratedTargets], slice.weight,
                    sums.scalars[kGeneratedLabelLoss], {gradient, /*input=*/true});
    sums.gradients[kLabeler].addcmul_(gradient, steering()[1], -1);

    if (options().has_third_margin) by_labels.mul_(steering()[2]);
    backward(kGenerator, drawn, by_image.add_(by_labels, options().labeler_weight),
             {sums.gradients[kGenerator]});
  }

  void steer(std::size_t /*phase*/, const at::Tensor& scalars) override {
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
  /// Adds `weight` times each image's L to `loss_sum`, and differentiates that.
  at::Tensor reconstruct(const at::Tensor& images, float weight, const at::Tensor& loss_sum,
                         const Wanted& wanted) const {
    const double scale = weight / static_cast<double>(images[0].numel());
    const Pass pass = forward(kDiscriminator, images);
    const at::Tensor error = pass.output - images;
    loss_sum.add_(error.abs().sum(), scale);
    const at::Tensor by_error = error.sign_().mul_(scale);
    const at::Tensor by_input = backward(kDiscriminator, pass, by_error, wanted);
    return wanted.input ? by_input.sub_(by_error) : at::Tensor();
  }
};

}  // namespace

CausalBegan::CausalBegan(const ImageData& data, const GanOptions& options, std::uint64_t seed,
                         at::Device device)
    : ImageObjective(data, options, seed, device) {
  scalar_names.insert(scalar_names.end(), {"convergence", "c1", "c2", "c3"});
  steering = groups.front().weights.new_zeros({3});
}

std::unique_ptr<Replica> CausalBegan::make_replica(const ReplicaState& state) const {
  return std::make_unique<BeganReplica>(*this, state);
}

}  // namespace causalgan
