#include "causalgan/image/gan/modulated/network_parts.h"

#include <fmt/format.h>

#include <cmath>

#include "causalgan/engine/nn/skips.h"

namespace causalgan {

std::vector<Scale> scales_of(const GanOptions& options, int width, int most_growth, int thin) {
  constexpr int kFewestChannels = 4;
  std::vector<Scale> scales;
  Extent extent(options.image_size, options.height());
  for (int level = -thin;; ++level) {
    const int channels = level < 0 ? std::max(width >> -level, std::min(width, kFewestChannels))
                                   : width * std::min(1 << level, most_growth);
    scales.push_back({extent, channels});
    if (std::min(extent.width, extent.height) <= 5) return scales;
    extent = {extent.width / 2, extent.height / 2};
  }
}

LayerOptions he_start(int fan_in) {
  return {.deviation = std::sqrt(2.0 / fan_in)};
}

void add_style(Network& network, int inputs, int width) {
  add_linear(network, "style0", inputs, width, he_start(inputs));
  add_leaky_relu(network, kModulatedLeak);
  add_linear(network, "style1", width, width, he_start(width));
  add_leaky_relu(network, kModulatedLeak);
}

void add_blocks(Network& network, const std::string& prefix, int count, int channels,
                const std::function<void(const std::string&)>& add_start) {
  for (int i = 0; i < count; ++i) {
    const std::string name = fmt::format("{}.block{}", prefix, i);
    add_residual(network, [&] {
      add_start(name);
      add_convolution(network, name + ".in", channels, channels, 3, he_start(9 * channels));
      add_leaky_relu(network, kModulatedLeak);
      add_convolution(network, name + ".out", channels, channels, 3,
                      {.bias = false, .starts_at_zero = true});
    });
  }
}

void equalise_rates(Network& network) {
  constexpr double kUsualInputs = 256;
  ParameterLayout& layout = network.layout();
  for (const Parameter& p : layout.parameters()) {
    if (p.shape.size() < 2 || p.rate == 0) continue;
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

}  // namespace causalgan
