#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "causalgan/core/random.h"

namespace causalgan {

/// One named array in a network's flat buffer. Four-dimensional ones are stored channels-last.
struct Parameter {
  std::string name;
  std::vector<std::int64_t> shape;  ///< as PyTorch has it
  std::int64_t offset = 0;
  std::int64_t size = 0;
  float centre = 0;  ///< the initial values are uniform in centre +- spread
  float spread = 0;
  bool normal = false;  ///< if set, they are normal instead, with `spread` as the deviation
  bool smooth = false;  ///< see ParameterLayout::add_smooth
  float rate = 1;       ///< a factor on the optimiser's learning rate
};

/// How weights and biases start.
enum class Start {
  pytorch,  ///< both uniform within 1 / sqrt(fan_in)
  xavier,   ///< weights uniform within sqrt(6 / (fan_in + fan_out)), and biases 0
  dcgan,    ///< weights normal with a deviation of 0.02, and biases 0
};

/// Where a network's parameters lie. Weights, gradients and Adam's moments are all flat buffers
/// with this layout, so adding gradients or taking a step is one pass over one array.
class ParameterLayout {
 public:
  explicit ParameterLayout(Start start) : start_(start) {}
  ParameterLayout() = default;

  Parameter add(std::string name, std::vector<std::int64_t> shape, float centre, float spread);

  /// Adds a parameter that starts within 1 / sqrt(fan_in) of zero, as PyTorch's layers do.
  Parameter add_scaled(std::string name, std::vector<std::int64_t> shape, std::int64_t fan_in);

  /// Adds 4 x 4 kernels, each of which starts as the kernel of bilinear upsampling times a factor
  /// within `spread` of zero.
  Parameter add_smooth(std::string name, std::vector<std::int64_t> shape, float spread);

  /// Adds `name`.weight. The shape is [outputs, inputs], followed by a kernel's sides.
  Parameter add_weight(const std::string& name, std::vector<std::int64_t> shape);
  /// Adds `name`.bias, for the layer that has `weight`.
  Parameter add_bias(const std::string& name, std::int64_t size, const Parameter& weight);

  /// Makes the next parameter start at a multiple of 16 bytes, in float32 and in bfloat16. cuDNN
  /// and cuBLAS pick slow kernels for a weight that does not. No parameter has the values in the
  /// gap, which start at zero and are never saved.
  void align() { size_ = aligned(size_); }
  static std::int64_t aligned(std::int64_t offset) { return (offset + 7) / 8 * 8; }

  /// Sets Parameter::rate of the parameter with this name.
  void set_rate(const std::string& name, float rate);

  const std::vector<Parameter>& parameters() const { return parameters_; }
  std::int64_t size() const { return size_; }

  std::vector<float> initial_values(Random random) const;

 private:
  Start start_ = Start::pytorch;
  std::vector<Parameter> parameters_;
  std::int64_t size_ = 0;
};

}  // namespace causalgan
