#include <fmt/format.h>
#include <algorithm>
#include "causalgan/engine/nn/layers.h"
#include "causalgan/image/gan/architecture.h"

namespace causalgan {
namespace {

constexpr int kDcganKernel = 5;
constexpr int kBeganKernel = 3;

void add_dcgan_decoder(Network& network, const GanOptions& options,
                       const Architecture::Half& half) {
  const std::vector<Level> levels = pyramid(options, half.width, kDcganKernel);
  const Level& smallest = levels.back();
  add_linear(network, half.prefix + "input", half.size,
             smallest.side * smallest.side * smallest.channels);
  add_unflatten(network, smallest.channels, smallest.side);
  for (auto level = levels.rbegin(); level + 1 != levels.rend(); ++level) {
    const auto i = level - levels.rbegin();
    add_batch_norm(network, fmt::format("{}norm{}", half.prefix, i), level->channels);
    add_leaky_relu(network, 0);
    add_upsample(network, fmt::format("{}up{}", half.prefix, i), level->channels, level[1].channels,
                 level[1].side, kDcganKernel);
  }
  add_tanh(network);
}

/// Returns how many channels it has added.
int add_dcgan_minibatch_features(Network& network, const Level& level, int width) {
  constexpr int kFeatures = 300;
  constexpr int kDimensions = 50;
  const int side = (level.side + 3) / 4;
  Network branch(network.layout());
  add_downsample(branch, "minibatch.down0", level.channels, width, kDcganKernel);
  add_leaky_relu(branch, 0.2);
  add_downsample(branch, "minibatch.down1", width, width, kDcganKernel);
  add_flatten(branch, width, side);
  add_linear(branch, "minibatch.output", side * side * width, kFeatures * kDimensions);
  add_minibatch_features(network, std::move(branch), kFeatures);
  return kFeatures;
}

void add_dcgan_encoder(Network& network, const GanOptions& options,
                       const Architecture::Half& half) {
  const std::vector<Level> levels = pyramid(options, half.width, kDcganKernel);
  int channels = options.channels;
  for (std::size_t i = 0; i + 1 < levels.size(); ++i) {
    const Level& level = levels[i + 1];
    add_downsample(network, fmt::format("{}down{}", half.prefix, i), channels, level.channels,
                   kDcganKernel);
    channels = level.channels;
    if (i > 0) add_batch_norm(network, fmt::format("{}norm{}", half.prefix, i), channels);
    add_leaky_relu(network, 0.2);
    if (i == 1 && half.is_player)
      channels += add_dcgan_minibatch_features(network, level, half.width);
  }
  const int side = levels.back().side;
  add_flatten(network, channels, side);
  add_linear(network, half.prefix + "output", side * side * channels, half.size);
}

/// The image's side, and each halving of it down to 8 or less.
std::vector<int> began_sides(const GanOptions& options) {
  std::vector<int> sides = {options.image_size};
  while (sides.back() > 8) sides.push_back((sides.back() + 1) / 2);
  return sides;
}

void add_began_block(Network& network, const std::string& name, int inputs, int outputs) {
  add_convolution(network, name + "a", inputs, outputs, kBeganKernel);
  add_elu(network);
  add_convolution(network, name + "b", outputs, outputs, kBeganKernel);
  add_elu(network);
}

void add_began_decoder(Network& network, const GanOptions& options,
                       const Architecture::Half& half) {
  std::vector<int> sides = began_sides(options);
  std::ranges::reverse(sides);
  add_linear(network, half.prefix + "input", half.size, sides.front() * sides.front() * half.width);
  add_unflatten(network, half.width, sides.front());
  for (std::size_t i = 0; i < sides.size(); ++i) {
    if (i > 0) add_enlarge(network, sides[i - 1], sides[i]);
    add_began_block(network, fmt::format("{}conv{}", half.prefix, i), half.width, half.width);
  }
  add_convolution(network, half.prefix + "output", half.width, options.channels, kBeganKernel);
}

void add_began_encoder(Network& network, const GanOptions& options,
                       const Architecture::Half& half) {
  const std::vector<int> sides = began_sides(options);
  int channels = half.width;
  add_convolution(network, half.prefix + "input", options.channels, channels, kBeganKernel);
  add_elu(network);
  for (int i = 0; i < std::ssize(sides); ++i) {
    if (i > 0) {
      add_downsample(network, fmt::format("{}down{}", half.prefix, i - 1), channels, channels,
                     kBeganKernel);
      add_elu(network);
    }
    add_began_block(network, fmt::format("{}conv{}", half.prefix, i), channels,
                    (i + 1) * half.width);
    channels = (i + 1) * half.width;
  }
  add_flatten(network, channels, sides.back());
  add_linear(network, half.prefix + "output", sides.back() * sides.back() * channels, half.size);
}

}  // namespace

Architecture paper_dcgan_architecture() {
  return {Start::dcgan, add_dcgan_decoder, add_dcgan_encoder};
}

Architecture paper_began_architecture() {
  return {Start::xavier, add_began_decoder, add_began_encoder};
}

}  // namespace causalgan
