#pragma once

#include <numbers>
#include <string>

#include "nn/layers.h"
#include "nn/layout.h"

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

/// The sides of images, in pixels.
struct Extent {
  int width = 0;
  int height = 0;
};

// The functions of nn/layers.h, with options.

void add_linear(Network& network, const std::string& name, int inputs, int outputs,
                LayerOptions options);
void add_convolution(Network& network, const std::string& name, int inputs, int outputs, int kernel,
                     LayerOptions options);
void add_downsample(Network& network, const std::string& name, int inputs, int outputs, int kernel,
                    LayerOptions options);
void add_upsample(Network& network, const std::string& name, int inputs, int outputs, Extent to,
                  int kernel, LayerOptions options);
void add_flatten(Network& network, int channels, Extent extent);
void add_unflatten(Network& network, int channels, Extent extent);

/// The transpose of add_convolution, which can learn the same functions. On the CPU it is the
/// faster of the two where there are very few outputs, as in a generator's last layer.
void add_transposed_convolution(Network& network, const std::string& name, int inputs, int outputs,
                                int kernel, LayerOptions options);

/// Appends a `Type`, as add_weighted does. Without a bias, it is given an empty Parameter for one.
template <typename Type, typename... Extra>
void add_with_options(Network& network, const std::string& name, std::vector<std::int64_t> shape,
                      int outputs, LayerOptions options, Extra... extra) {
  ParameterLayout& layout = network.layout();
  const bool has_own_start = options.starts_at_zero || options.deviation > 0;
  const auto spread =
      static_cast<float>(options.starts_at_zero ? 0 : std::numbers::sqrt3 * options.deviation);
  Parameter weight = options.starts_smooth
                         ? layout.add_smooth(name + ".weight", std::move(shape), spread)
                     : has_own_start ? layout.add(name + ".weight", std::move(shape), 0, spread)
                                     : layout.add_weight(name, std::move(shape));
  Parameter bias;
  if (options.bias)
    bias = has_own_start ? layout.add(name + ".bias", {outputs}, 0, 0)
                         : layout.add_bias(name, outputs, weight);
  network.add(std::make_shared<Type>(std::move(weight), std::move(bias), extra...));
}

}  // namespace causalgan
