#pragma once

#include <functional>

#include "causalgan/engine/nn/layers.h"
#include "causalgan/image/gan/options.h"

// What the networks of the modulated CausalGAN and of the editor have in common.
namespace causalgan {

inline constexpr double kModulatedLeak = 0.2;

struct Scale {
  Extent extent;
  int channels;

  int values() const { return extent.width * extent.height * channels; }
};

/// The full size, and each halving of it until the shorter side is 3, 4 or 5. The channels start at
/// `width`, and double up to `most_growth` times that. With `thin` levels, they reach `width` only
/// after that many halvings.
std::vector<Scale> scales_of(const GanOptions& options, int width, int most_growth, int thin = 0);

/// He's start, which keeps the size of the activations from layer to layer.
LayerOptions he_start(int fan_in);

/// Appends the small MLP whose output, the *style*, modulates other layers.
void add_style(Network& network, int inputs, int width);

/// Appends residual blocks, each of which begins with what `add_start` appends. A block starts as
/// the identity, so a deep network needs no norms to begin learning.
void add_blocks(Network& network, const std::string& prefix, int count, int channels,
                const std::function<void(const std::string&)>& add_start);

/// The optimiser moves every weight equally fast, which would change a layer with many inputs far
/// more than one with few. So a weight's rate falls with the root of its layer's inputs, as in
/// StyleGAN. Layers that act on a whole image at once, or that draw its pixels, are slower still.
void equalise_rates(Network& network);

}  // namespace causalgan
