#pragma once

#include <span>

#include "causalgan/data/images/image.h"
#include "causalgan/engine/nn/network.h"

namespace causalgan {

/// Features of images that need no training: each channel's mean in the layers of a convolutional
/// network with fixed random weights. They respond to colour, sharpness, noise and coarse shapes,
/// so a Frechet distance between them shows whether a generator is still improving.
class RandomFeatures {
 public:
  explicit RandomFeatures(int channels);

  /// Returns [images, features]. The images must have one size.
  at::Tensor operator()(std::span<const Image> images) const;

  /// What to divide features by, given those of real images, so that none outweighs the others.
  static at::Tensor units_for(const at::Tensor& real) {
    return real.std(0).add(real.std(0).mean().div(10).add(1e-6));
  }

 private:
  std::vector<std::pair<Network, at::Tensor>> layers_;  // Each has its weights beside it.
};

}  // namespace causalgan
