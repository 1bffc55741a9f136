#pragma once

#include "causalgan/image/gan/image_objective.h"

namespace causalgan {

/// The modulated CausalGAN's networks, trained by DP-SGD. The discriminator and the generator are
/// updated in turns, with the losses
///   discriminator  softplus(-D(x, y)) + softplus(D(x', y'))
///   generator      softplus(-D(x', y')) + 5 mean((x' - anchor)^2)
/// where x' is clamped to the range of pixels. The *anchor* is the image that the noisy
/// statistics give for the same input. It keeps their variety, which a noisy discriminator cannot
/// defend, and leaves the discriminator to correct what is typical of all images, such as their
/// edges.
///
/// The rest of ModulatedGan is left out. Its augmentation and its penalty are steered by exact
/// losses of real rows, and the noise restrains the discriminator anyway. A loss for reading labels
/// would take part of each row's clipping norm.
class PrivateModulatedGan final : public ImageObjective {
 public:
  PrivateModulatedGan(const ImageData& data, const GanOptions& options, std::uint64_t seed,
                      at::Device device);

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override;
  /// The rates stay constant for half of the run, and then fall to zero in a straight line.
  double rate_factor(std::int64_t step, std::int64_t steps) const override;

  /// From the generator's input to the images that it started from, on the CPU. It may be null.
  std::function<at::Tensor(const at::Tensor&)> anchor;
};

}  // namespace causalgan
