#pragma once

#include <string>

#include "causalgan/engine/nn/network.h"

// Each function appends a layer to a network. Images are [rows, channels, height, width], stored
// channels-last. Parameters are named `name`.weight and `name`.bias, and shaped as PyTorch's are.
namespace causalgan {

/// Choices for a linear layer or a convolution.
struct LayerOptions {
  bool bias = true;
  bool starts_at_zero = false;  ///< the weight and the bias, whatever the layout's Start is
  /// If positive, the weights start with this deviation whatever the layout's Start is, and the
  /// bias starts at zero.
  double deviation = 0;
  /// Whether each 4 x 4 kernel starts as a random multiple of the kernel of bilinear upsampling.
  bool starts_smooth = false;
};

/// The sides of images, in pixels. One number stands for a square.
struct Extent {
  Extent(int side = 0) : width(side), height(side) {}
  Extent(int width, int height) : width(width), height(height) {}

  int width;
  int height;
};

void add_linear(Network& network, const std::string& name, int inputs, int outputs,
                LayerOptions options = {});

/// A convolution that keeps the images' size. The kernel's side must be odd.
void add_convolution(Network& network, const std::string& name, int inputs, int outputs, int kernel,
                     LayerOptions options = {});

/// The transpose of add_convolution, which can learn the same functions. On the CPU it is the
/// faster of the two where there are very few outputs, as in a generator's last layer.
void add_transposed_convolution(Network& network, const std::string& name, int inputs, int outputs,
                                int kernel, LayerOptions options);

/// A convolution of stride 2, which halves the images' side. An odd side is rounded down if the
/// kernel's side is even, and up otherwise.
void add_downsample(Network& network, const std::string& name, int inputs, int outputs,
                    int kernel = 4, LayerOptions options = {});

/// The transpose of add_downsample. It takes images of the halved sides back to `to`.
void add_upsample(Network& network, const std::string& name, int inputs, int outputs, Extent to,
                  int kernel = 4, LayerOptions options = {});

/// Enlarges images from the side `from` to the side `to`, by repeating the nearest pixel.
void add_enlarge(Network& network, int from, int to);

/// Normalises each row in equal groups of channels. It takes 8, 4 or 2 groups, the most that leave
/// at least 4 channels in each, and otherwise one.
void add_group_norm(Network& network, const std::string& name, int channels);

/// Normalises over the rows of one forward pass. Its `running_mean` and `running_var` are for
/// Network::infer; training leaves them alone, and Network::calibrate sets them.
void add_batch_norm(Network& network, const std::string& name, int channels);

/// Appends `features` constant channels that say how close the pass's other rows are (Salimans et
/// al. 2016). `branch` maps the input to a point for each feature, [rows, features * dimensions],
/// and must have been built on a copy of the network's layout. A feature is the sum over the other
/// rows of exp(-L1 distance), divided by the count of all rows.
void add_minibatch_features(Network& network, Network branch, int features);

/// A slope of 0 gives a plain ReLU.
void add_leaky_relu(Network& network, double slope);

void add_elu(Network& network);
void add_tanh(Network& network);

/// Turns images into [rows, height * width * channels], in that order, without a copy.
void add_flatten(Network& network, int channels, Extent extent);

/// The reverse of add_flatten.
void add_unflatten(Network& network, int channels, Extent extent);

}  // namespace causalgan
