#include "causalgan/image/gan/networks.h"
#include <fmt/format.h>
#include <algorithm>
#include <optional>
#include "causalgan/engine/nn/layers.h"
#include "causalgan/image/gan/architecture.h"
#include "causalgan/image/gan/model_table.h"

namespace causalgan {
namespace {

constexpr int kDefaultKernel = 4;

void add_default_decoder(Network& network, const GanOptions& options,
                         const Architecture::Half& half) {
  std::vector<Level> levels = pyramid(options, half.width, kDefaultKernel);
  std::ranges::reverse(levels);
  const auto [side, channels] = levels.front();
  add_linear(network, half.prefix + "input", half.size, side * side * channels);
  add_unflatten(network, channels, side);
  for (std::size_t i = 0; i + 1 < levels.size(); ++i) {
    add_group_norm(network, fmt::format("{}norm{}", half.prefix, i), levels[i].channels);
    add_leaky_relu(network, half.is_player ? 0 : 0.2);
    add_upsample(network, fmt::format("{}up{}", half.prefix, i), levels[i].channels,
                 levels[i + 1].channels, levels[i + 1].side, kDefaultKernel);
  }
  if (half.is_player) add_tanh(network);
}

void add_default_encoder(Network& network, const GanOptions& options,
                         const Architecture::Half& half) {
  const std::vector<Level> levels = pyramid(options, half.width, kDefaultKernel);
  for (std::size_t i = 0; i + 1 < levels.size(); ++i) {
    add_downsample(network, fmt::format("{}down{}", half.prefix, i), levels[i].channels,
                   levels[i + 1].channels, kDefaultKernel);
    add_leaky_relu(network, 0.2);
  }
  const auto [side, channels] = levels.back();
  add_flatten(network, channels, side);
  add_linear(network, half.prefix + "output", side * side * channels, half.size);
}

}  // namespace

Architecture default_architecture() {
  return {Start::pytorch, add_default_decoder, add_default_encoder};
}

Network assemble_network(const GanOptions& options,
                         const std::optional<Architecture::Half>& encoder,
                         const std::optional<Architecture::Half>& decoder) {
  const Architecture& architecture = recipe_of(options).architecture;
  Network network{ParameterLayout(architecture.start)};
  if (encoder) architecture.add_encoder(network, options, *encoder);
  if (encoder && decoder && decoder->size > encoder->size) network.add_side_input(encoder->size);
  if (decoder) architecture.add_decoder(network, options, *decoder);
  return network;
}

Network assemble_generator(const GanOptions& options, int label_features) {
  return assemble_network(options, {},
                          {{"", options.width, options.noise_size + label_features, true}});
}

std::vector<Level> pyramid(const GanOptions& options, int width, int kernel) {
  std::vector<Level> levels = {{options.image_size, options.channels}};
  for (int channels = width; levels.back().side > 5; channels = std::min(2 * channels, 8 * width)) {
    levels.push_back({(levels.back().side + kernel % 2) / 2, channels});
  }
  return levels;
}

Network make_generator(const GanOptions& options, int label_features) {
  return std::move(recipe_of(options).make_networks(options, label_features).front().network);
}

Network make_encoder(const GanOptions& options, int width, int outputs) {
  return assemble_network(options, {{"", width, outputs, false}}, {});
}

}  // namespace causalgan
