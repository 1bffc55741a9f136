#pragma once

#include <string>

#include "causalgan/engine/nn/layers.h"

// Ways for a condition to steer a network. In each, the value that steers is usually
// Network::condition() or an MLP of it (see add_branch), and it may steer any number of layers.
namespace causalgan {

/// Replaces the current value x with x (1 + scale) + shift. For x with n channels, `by` has 2 n:
/// first the scales, and then the shifts. It holds either a vector for each row, which applies to
/// all of that row's pixels, or images as large as x, which give each pixel its own values.
void add_film(Network& network, Network::Value by);

/// Scales and shifts each of the current value's `channels`, by amounts that a linear layer called
/// `name` computes from `style`, which is [rows, style_width]. That layer starts at zero, so the
/// modulation starts as the identity.
void add_modulation(Network& network, const std::string& name, Network::Value style,
                    int style_width, int channels);

/// The last layer of a conditional discriminator. It turns the current value h, [rows, features],
/// into the logit linear(h) + <embedding(condition), h>, [rows, 1]. The two linear layers are
/// called `name` and `name`.embedding. The second has no bias, which would only repeat the first's
/// weight.
void add_projection_head(Network& network, const std::string& name, Network::Value condition,
                         int condition_width, int features, LayerOptions options = {});

}  // namespace causalgan
