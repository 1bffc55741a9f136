#pragma once

#include <string>

#include "nn/network.h"

// Each function appends a layer to a network. Images are [rows, channels, side, side], stored
// channels-last. Parameters are named `name`.weight and `name`.bias, and shaped as PyTorch's are.
namespace causalgan {

void add_linear(Network& network, const std::string& name, int inputs, int outputs);

/// A 4 x 4 convolution of stride 2, which halves the side and rounds down.
void add_downsample(Network& network, const std::string& name, int inputs, int outputs);

/// Its transpose, from `side` / 2 back to `side`.
void add_upsample(Network& network, const std::string& name, int inputs, int outputs, int side);

/// Normalises each row over the most of 8, 4, 2 or 1 equal groups that leaves each 4 channels.
void add_group_norm(Network& network, const std::string& name, int channels);

/// A slope of 0 gives a plain ReLU.
void add_leaky_relu(Network& network, double slope);

void add_tanh(Network& network);

/// From images to [rows, side * side * channels], in that order, without a copy.
void add_flatten(Network& network, int channels, int side);

/// The reverse of add_flatten.
void add_unflatten(Network& network, int channels, int side);

}  // namespace causalgan
