#include "gan/networks.h"

#include <fmt/format.h>

#include <algorithm>

#include "nn/layers.h"

namespace causalgan {
namespace {

struct Level {
  int side;
  int channels;
};

/// The image, and each halving of it down to a side of 3, 4 or 5.
std::vector<Level> pyramid(const GanOptions& options, int width) {
  std::vector<Level> levels = {{options.image_size, options.channels}};
  for (int channels = width; levels.back().side > 5; channels = std::min(2 * channels, 8 * width)) {
    levels.push_back({levels.back().side / 2, channels});
  }
  return levels;
}

}  // namespace

Network make_generator(const GanOptions& options, int label_features) {
  std::vector<Level> levels = pyramid(options, options.width);
  std::ranges::reverse(levels);
  const auto [side, channels] = levels.front();
  Network network;
  add_linear(network, "input", options.noise_size + label_features, side * side * channels);
  add_unflatten(network, channels, side);
  for (std::size_t i = 0; i + 1 < levels.size(); ++i) {
    add_group_norm(network, fmt::format("norm{}", i), levels[i].channels);
    add_leaky_relu(network, 0);
    add_upsample(network, fmt::format("up{}", i), levels[i].channels, levels[i + 1].channels,
                 levels[i + 1].side);
  }
  add_tanh(network);
  return network;
}

Network make_encoder(const GanOptions& options, int width, int outputs) {
  const std::vector<Level> levels = pyramid(options, width);
  Network network;
  for (std::size_t i = 0; i + 1 < levels.size(); ++i) {
    add_downsample(network, fmt::format("down{}", i), levels[i].channels, levels[i + 1].channels);
    add_leaky_relu(network, 0.2);
  }
  const auto [side, channels] = levels.back();
  add_flatten(network, channels, side);
  add_linear(network, "output", side * side * channels, outputs);
  return network;
}

}  // namespace causalgan
