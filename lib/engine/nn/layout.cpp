#include "causalgan/engine/nn/layout.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

namespace causalgan {
namespace {

/// Makes each kernel its first value times the bilinear kernel. They are stored channels-last.
void smooth_kernels(std::span<float> weights, std::int64_t channels) {
  constexpr std::array kShares = {0.25F, 0.75F, 0.75F, 0.25F};
  // Going backwards leaves each kernel's first value unchanged for as long as it is needed.
  for (std::int64_t i = std::ssize(weights) - 1; i >= 0; --i) {
    const std::int64_t place = i / channels % 16;
    weights[i] = weights[i - place * channels] * kShares[place / 4] * kShares[place % 4];
  }
}

}  // namespace

Parameter ParameterLayout::add(std::string name, std::vector<std::int64_t> shape, float centre,
                               float spread) {
  const std::int64_t size =
      std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  parameters_.push_back({std::move(name), std::move(shape), size_, size, centre, spread});
  size_ += size;
  return parameters_.back();
}

Parameter ParameterLayout::add_scaled(std::string name, std::vector<std::int64_t> shape,
                                      std::int64_t fan_in) {
  const float spread = 1 / std::sqrt(static_cast<float>(std::max<std::int64_t>(fan_in, 1)));
  return add(std::move(name), std::move(shape), 0, spread);
}

Parameter ParameterLayout::add_smooth(std::string name, std::vector<std::int64_t> shape,
                                      float spread) {
  add(std::move(name), std::move(shape), 0, spread);
  parameters_.back().smooth = true;
  return parameters_.back();
}

Parameter ParameterLayout::add_weight(const std::string& name, std::vector<std::int64_t> shape) {
  const std::int64_t kernel = shape.size() == 4 ? shape[2] * shape[3] : 1;
  const std::int64_t fan_in = shape[1] * kernel;
  const auto fans = static_cast<float>(fan_in + shape[0] * kernel);
  if (start_ == Start::pytorch) return add_scaled(name + ".weight", std::move(shape), fan_in);
  add(name + ".weight", std::move(shape), 0, start_ == Start::xavier ? std::sqrt(6 / fans) : 0.02F);
  parameters_.back().normal = start_ == Start::dcgan;
  return parameters_.back();
}

Parameter ParameterLayout::add_bias(const std::string& name, std::int64_t size,
                                    const Parameter& weight) {
  return add(name + ".bias", {size}, 0, start_ == Start::pytorch ? weight.spread : 0);
}

void ParameterLayout::set_rate(const std::string& name, float rate) {
  for (Parameter& parameter : parameters_) {
    if (parameter.name == name) parameter.rate = rate;
  }
}

std::vector<float> ParameterLayout::initial_values(Random random) const {
  std::vector<float> values;
  values.reserve(size_);
  for (const Parameter& parameter : parameters_) {
    values.resize(parameter.offset);
    std::generate_n(std::back_inserter(values), parameter.size, [&] {
      return parameter.centre +
             parameter.spread * (parameter.normal ? random.normal() : random.uniform(-1, 1));
    });
    if (parameter.smooth)
      smooth_kernels(std::span(values).last(parameter.size), parameter.shape[1]);
  }
  return values;
}

}  // namespace causalgan
