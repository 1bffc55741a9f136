#pragma once

#include <functional>

#include "causalgan/engine/nn/network.h"

// Branches, and the ways in which they meet again. The comment of Network has an example.
namespace causalgan {

/// Appends layers to the network that is being built.
using AddLayers = std::function<void()>;

/// Builds `layers` on the value `from`, and returns their result. The current value stays the same.
Network::Value add_branch(Network& network, Network::Value from, const AddLayers& layers);

/// Adds `other`, which has the same shape, to the current value.
void add_sum(Network& network, Network::Value other);

/// Appends the channels of `other` to those of the current value. Both are images of one size, or
/// both are vectors.
void add_concatenation(Network& network, Network::Value other);

/// Replaces the current value x with block(x) + x, or with block(x) + shortcut(x) if there is a
/// `shortcut`, as a block that changes the shape needs. If the block's last layer starts at zero
/// (see LayerOptions), training starts from the shortcut alone.
void add_residual(Network& network, const AddLayers& block, const AddLayers& shortcut = {});

}  // namespace causalgan
