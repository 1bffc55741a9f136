#include "causalgan/image/editor/networks.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <fmt/format.h>

#include "causalgan/engine/nn/conditioning.h"
#include "causalgan/engine/nn/skips.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/editor/warp.h"
#include "causalgan/image/gan/modulated/modulated_networks.h"
#include "causalgan/image/gan/modulated/network_parts.h"
#include "causalgan/image/gan/modulated/safe_augmentations.h"

namespace causalgan {
namespace {

at::Tensor features_in_range(const Schema& schema, std::span<const float> values) {
  std::vector<float> clamped(values.begin(), values.end());
  for (std::size_t i = 0; i < clamped.size(); ++i) {
    const Variable& node = schema[i % schema.size()];
    if (!node.is_discrete()) clamped[i] = editable_value(node, clamped[i]);
  }
  return label_features(schema, clamped);
}

}  // namespace

float editable_value(const Variable& node, float value) {
  const float low = node.standardise(node.range.low);
  const float high = node.standardise(node.range.high);
  return std::clamp(value, low - (high - low), high + (high - low));
}

at::Tensor changed_features(const Schema& schema, std::span<const float> before,
                            std::span<const float> after) {
  std::vector<float> changed;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Variable& node = schema[i % schema.size()];
    const bool differs = node.conditions_image && std::islessgreater(before[i], after[i]);
    changed.insert(changed.end(), node.features(), differs ? 1 : 0);
  }
  return to_tensor(
      changed, {std::ssize(before) / std::ssize(schema), feature_offsets(schema).back()}, at::kCPU);
}

at::Tensor edit_condition(const Schema& schema, std::span<const float> before,
                          std::span<const float> after) {
  const at::Tensor old = features_in_range(schema, before);
  return at::cat(
      {features_in_range(schema, after) - old, old * changed_features(schema, before, after)}, 1);
}

Network editor_network(const GanOptions& shape, const EditorOptions& options, int label_features) {
  const std::vector<Scale> scales = scales_of(shape, options.width, /*most_growth=*/4);
  int style_width = 8 * options.width;
  Network network;
  Network::Value style = add_branch(network, Network::condition(),
                                    [&] { add_style(network, 2 * label_features, style_width); });
  const auto modulate = [&](const std::string& name, int channels) {
    add_modulation(network, name + ".modulation", style, style_width, channels);
  };
  const auto activate = [&](const std::string& name, int channels) {
    modulate(name, channels);
    add_leaky_relu(network, kModulatedLeak);
  };

  std::vector<Network::Value> skips;
  add_convolution(network, "input", shape.channels, options.width, 3, he_start(9 * shape.channels));
  for (std::size_t level = 0; level < scales.size(); ++level) {
    const std::string prefix = fmt::format("encoder{}", level);
    const int channels = scales[level].channels;
    if (level > 0) {
      const int inputs = scales[level - 1].channels;
      add_downsample(network, prefix + ".down", inputs, channels, 4, he_start(16 * inputs));
    }
    activate(prefix, channels);
    skips.push_back(network.current());
  }

  // Through these layers, every place in the image can see every other.
  const Scale& coarsest = scales.back();
  const int code_width = 8 * options.width;
  add_flatten(network, coarsest.channels, coarsest.extent);
  add_linear(network, "code", coarsest.values(), code_width, he_start(coarsest.values()));
  activate("code", code_width);
  // The code also steers the decoder, which can thus paint with the image's own colours.
  style = add_branch(network, network.current(), [&] { add_concatenation(network, style); });
  style_width += code_width;
  add_linear(network, "decode", code_width, coarsest.values(), he_start(2 * code_width));
  add_unflatten(network, coarsest.channels, coarsest.extent);

  Network::Value flow{};
  for (auto level = std::ssize(scales) - 1; level >= 0; --level) {
    const std::string prefix = fmt::format("decoder{}", level);
    const int channels = scales[level].channels;
    add_sum(network, skips[level]);
    if (level > 0) {
      add_blocks(network, prefix, options.blocks, channels,
                 [&](const std::string& name) { modulate(name, channels); });
    }
    activate(prefix, channels);
    if (level == 0) break;
    if (level == 1) {
      flow = add_branch(network, network.current(), [&] {
        add_upsample(network, "flow", channels, 2, scales[0].extent, 4,
                     {.deviation = 0.003 / std::sqrt(channels), .starts_smooth = true});
      });
    }
    const Scale& finer = scales[level - 1];
    add_upsample(network, prefix + ".up", channels, finer.channels, finer.extent, 4,
                 {.deviation = std::sqrt(1.0 / channels), .starts_smooth = true});
  }
  add_transposed_convolution(network, "output", options.width, 2 * shape.channels, 3,
                             {.deviation = 0.01 / std::sqrt(options.width)});
  const Network::Value amounts = network.current();
  network.continue_from(Network::input());
  add_warp(network, flow);
  add_film(network, amounts);
  equalise_rates(network);
  // A small displacement changes an image a lot, so the layer that gives it learns slowly.
  network.layout().set_rate("flow.weight", 0.1F);
  network.layout().set_rate("flow.bias", 0.02F);
  return network;
}

at::Tensor finish_edit(const at::Tensor& originals, const at::Tensor& output) {
  const at::Tensor change = output - originals;
  const at::Tensor squares = change.square();
  return (originals + change * squares / (squares + kFaintChange * kFaintChange)).clamp_(-1, 1);
}

Network editor_discriminator(GanOptions shape, const EditorOptions& options, int label_features) {
  shape.discriminator_width = options.width;
  shape.own<ModulatedOptions>() = {.blocks = options.blocks};
  return conditional_discriminator(shape, label_features);
}

}  // namespace causalgan
