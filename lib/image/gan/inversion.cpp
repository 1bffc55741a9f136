#include "causalgan/image/gan/inversion.h"
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <torch/csrc/autograd/autograd.h>
#include "causalgan/engine/nn/parameter_group.h"

namespace causalgan {
namespace {

at::Tensor input_with(const Generator& generator, std::span<const float> values,
                      const at::Tensor& noise) {
  const at::Tensor input = generator_input(generator.schema, values, generator.options,
                                           [](std::int64_t) { return Random(0); });
  const at::Device device = generator.weights.device();
  return at::cat({noise.to(device), input.slice(1, generator.options.noise_size).to(device)}, 1);
}

at::Tensor squared_errors(const Generator& generator, const at::Tensor& input,
                          const at::Tensor& goal) {
  return (generator.network.infer(generator.weights, input) - goal).square().mean({1, 2, 3});
}

at::Tensor best_random_noise(const Generator& generator, std::span<const float> values,
                             const at::Tensor& goal, std::uint64_t seed) {
  constexpr int kStarts = 32;
  at::Tensor best;
  at::Tensor least;
  for (int start = 0; start < kStarts; ++start) {
    const at::Tensor noise =
        generator_input(generator.schema, values, generator.options,
                        [&](std::int64_t /*row*/) {
                          return Random(seed, Purpose::sampled_image_noise, 1, start);
                        })
            .slice(1, 0, generator.options.noise_size)
            .to(goal.device());
    const at::Tensor errors = squared_errors(generator, input_with(generator, values, noise), goal);
    best = start == 0 ? noise : noise.where((errors < least).unsqueeze(1), best);
    least = start == 0 ? errors : errors.minimum(least);
  }
  return best;
}

}  // namespace

at::Tensor find_noise(const Generator& generator, std::span<const Image> images,
                      std::span<const float> values, int steps, std::uint64_t seed) {
  // Noise far from its prior draws well here, and badly once the labels change.
  constexpr double kPriorWeight = 0.3;
  const at::Tensor goal = images_to_tensor(images).to(generator.weights.device());
  const at::Tensor start = best_random_noise(generator, values, goal, seed);
  ParameterLayout layout;
  layout.add("noise", start.sizes().vec(), 0, 0);
  ParameterGroup group("noise", layout, {.rate = generator.options.paper ? 0.05 : 0.2}, Random(0),
                       goal.device());
  const at::Tensor noise = group.weights.view(start.sizes()).copy_(start);

  for (int step = 0; step < steps; ++step) {
    const at::Tensor leaf = noise.detach().requires_grad_();
    const at::Tensor losses =
        squared_errors(generator, input_with(generator, values, leaf), goal).add(1e-6).log() +
        kPriorWeight * leaf.square().mean(1);
    group.step(torch::autograd::grad({losses.sum()}, {leaf})[0].contiguous(),
               1 - static_cast<double>(step) / steps);
    if (generator.options.paper) noise.clamp_(-1, 1);  // its noise is uniform
  }
  return noise.cpu();
}

std::vector<Image> draw_with_noise(const Generator& generator, std::span<const float> values,
                                   const at::Tensor& noise) {
  return generator.draw(input_with(generator, values, noise));
}

}  // namespace causalgan
