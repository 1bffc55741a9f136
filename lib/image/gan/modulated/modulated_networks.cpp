#include "causalgan/image/gan/modulated/modulated_networks.h"

#include <fmt/format.h>

#include <cmath>

#include "causalgan/engine/nn/conditioning.h"
#include "causalgan/engine/nn/skips.h"
#include "causalgan/image/gan/modulated/network_parts.h"
#include "causalgan/image/gan/start/score_mixture.h"

namespace causalgan {
namespace {

constexpr int kMostGrowth = 8;

/// A larger image gets the networks of one near 64 x 64, with a thin level for each doubling.
int thin_levels(const GanOptions& options) {
  constexpr int kLeastPixels = 96 * 96;
  if (!options.own<ModulatedOptions>().thins_large_images) return 0;
  int count = 0;
  while (options.image_size * options.height() >= kLeastPixels << 2 * count) ++count;
  return count;
}

/// Levels are numbered from the one that has the width, so that a run at another size has the same
/// names for layers with the same channels.
std::string level_name(const GanOptions& options, std::int64_t halvings) {
  return fmt::format("level{}", halvings - thin_levels(options));
}

}  // namespace

Network modulated_generator(const GanOptions& options, int label_features) {
  const std::vector<Scale> scales =
      scales_of(options, options.width, kMostGrowth, thin_levels(options));
  const int inputs = options.noise_size + label_features;
  const int style_width = 8 * options.width;
  Network network;
  if (options.statistics_share > 0) add_score_mixture(network, options, label_features);
  const Network::Value style =
      add_branch(network, network.current(), [&] { add_style(network, inputs, style_width); });
  add_linear(network, "input", inputs, scales.back().values(), he_start(2 * inputs));
  add_unflatten(network, scales.back().channels, scales.back().extent);
  for (auto level = std::ssize(scales) - 1; level >= 0; --level) {
    const int channels = scales[level].channels;
    const std::string prefix = level_name(options, level);
    const auto modulate = [&](const std::string& name) {
      add_modulation(network, name + ".modulation", style, style_width, channels);
    };
    if (level > 0)
      add_blocks(network, prefix, options.own<ModulatedOptions>().blocks, channels, modulate);
    modulate(prefix);
    add_leaky_relu(network, kModulatedLeak);
    if (level == 0) break;
    const Scale& finer = scales[level - 1];
    add_upsample(network, prefix + ".up", channels, finer.channels, finer.extent, 4,
                 {.deviation = std::sqrt(2.0 / channels), .starts_smooth = true});
  }
  add_transposed_convolution(network, "output", scales[0].channels, options.channels, 3,
                             {.deviation = 0.1 / std::sqrt(scales[0].channels)});
  equalise_rates(network);
  return network;
}

Network conditional_discriminator(const GanOptions& options, int label_features) {
  const std::vector<Scale> scales =
      scales_of(options, options.encoder_width(), kMostGrowth, thin_levels(options));
  Network network;
  add_convolution(network, "input", options.channels, scales.front().channels, 3,
                  he_start(9 * options.channels));
  add_leaky_relu(network, kModulatedLeak);
  for (std::int64_t level = 1; level < std::ssize(scales); ++level) {
    const int inputs = scales[level - 1].channels;
    const std::string prefix = level_name(options, level);
    add_downsample(network, prefix + ".down", inputs, scales[level].channels, 4,
                   {.deviation = std::sqrt(2.0 / inputs) / 4, .starts_smooth = true});
    add_blocks(network, prefix, options.own<ModulatedOptions>().blocks, scales[level].channels,
               [](const std::string& /*name*/) {});
    add_leaky_relu(network, kModulatedLeak);
  }
  add_flatten(network, scales.back().channels, scales.back().extent);
  const int features = scales.back().values();
  const Network::Value readings = add_branch(network, network.current(), [&] {
    add_linear(network, "labels", features, label_features, {.starts_at_zero = true});
  });
  // From zero, the gradients of real and generated rows would cancel exactly. Adam would then turn
  // their rounding errors, which depend on the towers, into a whole step.
  add_projection_head(network, "output", Network::condition(), label_features, features,
                      {.deviation = 0.1 / std::sqrt(features)});
  add_concatenation(network, readings);
  equalise_rates(network);
  return network;
}

}  // namespace causalgan
