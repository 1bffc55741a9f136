#pragma once

#include <string>

#include "nn/layers.h"
#include "nn/layout.h"

namespace causalgan {

/// Choices for a linear layer or a convolution.
struct LayerOptions {
  bool bias = true;
  bool starts_at_zero = false;  ///< the weight and the bias, whatever the layout's Start is
};

// The functions of nn/layers.h, with options.

void add_linear(Network& network, const std::string& name, int inputs, int outputs,
                LayerOptions options);
void add_convolution(Network& network, const std::string& name, int inputs, int outputs, int kernel,
                     LayerOptions options);
void add_downsample(Network& network, const std::string& name, int inputs, int outputs, int kernel,
                    LayerOptions options);
void add_upsample(Network& network, const std::string& name, int inputs, int outputs, int side,
                  int kernel, LayerOptions options);

/// Appends a `Type`, as add_weighted does. Without a bias, it is given an empty Parameter for one.
template <typename Type, typename... Extra>
void add_with_options(Network& network, const std::string& name, std::vector<std::int64_t> shape,
                      int outputs, LayerOptions options, Extra... extra) {
  ParameterLayout& layout = network.layout();
  Parameter weight = options.starts_at_zero ? layout.add(name + ".weight", std::move(shape), 0, 0)
                                            : layout.add_weight(name, std::move(shape));
  // A bias starts no further from zero than its weight does.
  Parameter bias = options.bias ? layout.add_bias(name, outputs, weight) : Parameter();
  network.add(std::make_shared<Type>(std::move(weight), std::move(bias), extra...));
}

}  // namespace causalgan
