#include "gan/modulated/modulated_networks.h"

#include <fmt/format.h>

#include <cmath>

#include "nn/conditioning.h"
#include "nn/skips.h"

namespace causalgan {
namespace {

constexpr double kLeak = 0.2;

struct Scale {
  Extent extent;
  int channels;

  int values() const { return extent.width * extent.height * channels; }
};

/// The full size, and each halving of it until the shorter side is 3, 4 or 5. The channels start at
/// `width`, and double up to eight times that.
std::vector<Scale> scales_of(const GanOptions& options, int width) {
  std::vector<Scale> scales = {{{options.image_size, options.height()}, width}};
  while (std::min(scales.back().extent.width, scales.back().extent.height) > 5) {
    const auto [extent, channels] = scales.back();
    scales.push_back({{extent.width / 2, extent.height / 2}, std::min(2 * channels, 8 * width)});
  }
  return scales;
}

/// He's start, which keeps the size of the activations from layer to layer.
LayerOptions he_start(int fan_in) {
  return {.deviation = std::sqrt(2.0 / fan_in)};
}

/// Each block starts as the identity, so a deep network needs no norms to begin learning.
void add_blocks(Network& network, const std::string& prefix, int count, int channels,
                const std::function<void(const std::string&)>& add_start) {
  for (int i = 0; i < count; ++i) {
    const std::string name = fmt::format("{}.block{}", prefix, i);
    add_residual(network, [&] {
      add_start(name);
      add_convolution(network, name + ".in", channels, channels, 3, he_start(9 * channels));
      add_leaky_relu(network, kLeak);
      add_convolution(network, name + ".out", channels, channels, 3,
                      {.bias = false, .starts_at_zero = true});
    });
  }
}

/// Adam moves every weight equally fast, which would change a layer with many inputs far more than
/// one with few. So a weight's rate falls with the root of its layer's inputs, as in StyleGAN.
/// Layers that act on a whole picture at once, or that draw its pixels, are slower still.
void equalise_rates(Network& network) {
  constexpr double kUsualInputs = 256;
  ParameterLayout& layout = network.layout();
  for (const Parameter& p : layout.parameters()) {
    if (p.shape.size() < 2) continue;
    const auto set = [&](std::int64_t inputs, double factor) {
      layout.set_rate(p.name, static_cast<float>(
                                  factor * std::sqrt(kUsualInputs / static_cast<double>(inputs))));
    };
    if (p.name.ends_with(".up.weight")) {
      set(4 * p.shape[0], 1);
    } else if (p.name == "output.weight" && p.shape.size() == 4) {
      set(9 * p.shape[0], 0.2);
    } else if (p.name.ends_with(".embedding.weight")) {
      set(p.shape[0], 0.3);  // Its outputs are summed, and so count as inputs of the logit.
    } else {
      const bool is_style = p.name.starts_with("style") || p.name.ends_with(".modulation.weight");
      set(p.size / p.shape[0], is_style ? 0.3 : 1);
    }
  }
}

}  // namespace

// Layers are named by their number of halvings, so that a run at another size has the same names
// for layers with the same channels.
Network modulated_generator(const GanOptions& options, int label_features) {
  const std::vector<Scale> scales = scales_of(options, options.width);
  const int inputs = options.noise_size + label_features;
  const int style_width = 8 * options.width;
  Network network;
  const Network::Value style = add_branch(network, Network::input(), [&] {
    add_linear(network, "style0", inputs, style_width, he_start(inputs));
    add_leaky_relu(network, kLeak);
    add_linear(network, "style1", style_width, style_width, he_start(style_width));
    add_leaky_relu(network, kLeak);
  });
  add_linear(network, "input", inputs, scales.back().values(), he_start(2 * inputs));
  add_unflatten(network, scales.back().channels, scales.back().extent);
  for (auto level = std::ssize(scales) - 1; level >= 0; --level) {
    const int channels = scales[level].channels;
    const std::string prefix = fmt::format("level{}", level);
    const auto modulate = [&](const std::string& name) {
      add_modulation(network, name + ".modulation", style, style_width, channels);
    };
    if (level > 0)
      add_blocks(network, prefix, options.own<ModulatedOptions>().blocks, channels, modulate);
    modulate(prefix);
    add_leaky_relu(network, kLeak);
    if (level == 0) break;
    const Scale& finer = scales[level - 1];
    add_upsample(network, prefix + ".up", channels, finer.channels, finer.extent, 4,
                 {.deviation = std::sqrt(2.0 / channels), .starts_smooth = true});
  }
  add_transposed_convolution(network, "output", options.width, options.channels, 3,
                             {.deviation = 0.1 / std::sqrt(options.width)});
  equalise_rates(network);
  return network;
}

Network conditional_discriminator(const GanOptions& options, int label_features) {
  const std::vector<Scale> scales = scales_of(options, options.encoder_width());
  Network network;
  add_convolution(network, "input", options.channels, scales.front().channels, 3,
                  he_start(9 * options.channels));
  add_leaky_relu(network, kLeak);
  for (std::size_t level = 1; level < scales.size(); ++level) {
    const int inputs = scales[level - 1].channels;
    const std::string prefix = fmt::format("level{}", level);
    add_downsample(network, prefix + ".down", inputs, scales[level].channels, 4,
                   {.deviation = std::sqrt(2.0 / inputs) / 4, .starts_smooth = true});
    add_blocks(network, prefix, options.own<ModulatedOptions>().blocks, scales[level].channels,
               [](const std::string& /*name*/) {});
    add_leaky_relu(network, kLeak);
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
