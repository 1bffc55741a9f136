#pragma once

#include <string>

#include "nn/network.h"

// Each function appends a layer to a network. Images are [rows, channels, side, side], stored
// channels-last. Parameters are named `name`.weight and `name`.bias, and shaped as PyTorch's are.
namespace causalgan {

void add_linear(Network& network, const std::string& name, int inputs, int outputs);

/// A convolution that keeps the side. The kernel's side is odd.
void add_convolution(Network& network, const std::string& name, int inputs, int outputs,
                     int kernel);

/// One of stride 2, which halves the side: rounding down if the kernel's side is even, else up.
void add_downsample(Network& network, const std::string& name, int inputs, int outputs,
                    int kernel = 4);

/// Its transpose, from that half back to `side`.
void add_upsample(Network& network, const std::string& name, int inputs, int outputs, int side,
                  int kernel = 4);

/// From one side to a larger one, by repeating the nearest pixel.
void add_enlarge(Network& network, int from, int to);

/// Normalises each row over the most of 8, 4, 2 or 1 equal groups that leaves each 4 channels.
void add_group_norm(Network& network, const std::string& name, int channels);

/// Normalises over the rows in hand. Its `running_mean` and `running_var` are for Network::infer;
/// training leaves them alone, and Network::calibrate sets them.
void add_batch_norm(Network& network, const std::string& name, int channels);

/// Appends `features` constant channels that say how close the other rows in hand are (Salimans et
/// al. 2016). `branch` maps the input to a point for each feature, [rows, features * dimensions],
/// and must have been built on a copy of the network's layout. A feature is the sum over the other
/// rows of exp(-L1 distance), divided by the count of all rows.
void add_minibatch_features(Network& network, Network branch, int features);

/// A slope of 0 gives a plain ReLU.
void add_leaky_relu(Network& network, double slope);

void add_elu(Network& network);
void add_tanh(Network& network);

/// From images to [rows, side * side * channels], in that order, without a copy.
void add_flatten(Network& network, int channels, int side);

/// The reverse of add_flatten.
void add_unflatten(Network& network, int channels, int side);

}  // namespace causalgan
