#include "causalgan/image/scores/random_features.h"

#include <ATen/ops/cat.h>

#include <cmath>

#include "causalgan/engine/nn/layers.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/gan/generator.h"

namespace causalgan {

RandomFeatures::RandomFeatures(int channels) {
  for (const int outputs : {16, 32, 64, 64}) {
    Network layer;
    add_downsample(layer, "down", channels, outputs, 4,
                   {.deviation = std::sqrt(2.0 / (16 * channels))});
    add_leaky_relu(layer, 0);
    const at::Tensor weights =
        to_tensor(layer.layout().initial_values(Random(layers_.size())), {-1}, at::kCPU);
    // A kernel whose weights sum to zero sees detail, which an image's overall colour would drown.
    const at::Tensor kernels =
        view_of(weights, layer.layout().parameters().front()).slice(0, outputs / 4);
    kernels.sub_(kernels.mean({2, 3}, /*keepdim=*/true));
    layers_.emplace_back(std::move(layer), weights);
    channels = outputs;
  }
}

at::Tensor RandomFeatures::operator()(std::span<const Image> images) const {
  constexpr std::size_t kRowsAtOnce = 32;
  std::vector<at::Tensor> parts;
  for (std::size_t first = 0; first < images.size(); first += kRowsAtOnce) {
    at::Tensor x =
        images_to_tensor(images.subspan(first, std::min(kRowsAtOnce, images.size() - first)));
    std::vector<at::Tensor> means;
    for (const auto& [layer, weights] : layers_) {
      x = layer.infer(weights, x);
      means.push_back(x.mean({2, 3}));
    }
    parts.push_back(at::cat(means, 1));
  }
  return at::cat(parts);
}

}  // namespace causalgan
