#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/random.h"

namespace causalgan {

/// One named array in a network's flat buffer. Four-dimensional ones are stored channels-last.
struct Parameter {
  std::string name;
  std::vector<std::int64_t> shape;  ///< as PyTorch has it
  std::int64_t offset = 0;
  std::int64_t size = 0;
  float centre = 0;  ///< it starts uniform in centre +- spread
  float spread = 0;
};

/// Where a network's parameters lie. Weights, gradients and Adam's moments are all flat buffers
/// with this layout, so adding gradients or taking a step is one pass over one array.
class ParameterLayout {
 public:
  Parameter add(std::string name, std::vector<std::int64_t> shape, float centre, float spread);

  /// Adds a parameter that starts within 1 / sqrt(fan_in) of zero, as PyTorch's layers do.
  Parameter add_scaled(std::string name, std::vector<std::int64_t> shape, std::int64_t fan_in);

  const std::vector<Parameter>& parameters() const { return parameters_; }
  std::int64_t size() const { return size_; }

  std::vector<float> initial_values(Random random) const;

 private:
  std::vector<Parameter> parameters_;
  std::int64_t size_ = 0;
};

}  // namespace causalgan
