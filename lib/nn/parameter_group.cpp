#include "nn/parameter_group.h"

#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <cmath>

#include "nn/tensors.h"

namespace causalgan {
namespace {

/// How far the average moves towards the weights. Its memory grows with the run, so that even a
/// short run forgets its random start.
double average_step(const ParameterGroup& group) {
  const auto updates = static_cast<double>(group.updates);
  return std::max(1 - group.adam.average_decay, 10 / (9 + updates));
}

at::Tensor rates_of(const ParameterLayout& layout, at::Device device) {
  if (std::ranges::all_of(layout.parameters(), [](const Parameter& p) { return p.rate == 1; }))
    return {};
  std::vector<float> rates;
  for (const Parameter& parameter : layout.parameters())
    rates.insert(rates.end(), parameter.size, parameter.rate);
  return to_tensor(rates, {-1}, device);
}

}  // namespace

ParameterGroup::ParameterGroup(std::string name, ParameterLayout layout, AdamOptions adam,
                               Random random, at::Device device)
    : name(std::move(name)),
      layout(std::move(layout)),
      adam(adam),
      weights(to_tensor(this->layout.initial_values(random), {-1}, device)),
      first_moment(at::zeros_like(weights)),
      second_moment(at::zeros_like(weights)),
      average(adam.average_decay > 0 ? weights.clone() : at::Tensor()),
      rates(rates_of(this->layout, device)) {}

ParameterGroup ParameterGroup::copy_to(at::Device device) const {
  ParameterGroup copy = *this;
  for (at::Tensor* buffer :
       {&copy.weights, &copy.first_moment, &copy.second_moment, &copy.average, &copy.rates}) {
    *buffer = copy_of(*buffer, device);
  }
  return copy;
}

void ParameterGroup::step(const at::Tensor& gradient, double rate_factor) {
  if (!weights.is_cpu()) return step_in_libtorch(gradient, rate_factor);

  ++updates;
  step_part(gradient, rate_factor, 0, 1);
}

void ParameterGroup::step_part(const at::Tensor& gradient, double rate_factor, int part,
                               int parts) const {
  const auto t = static_cast<double>(updates);
  const auto rate = static_cast<float>(adam.rate * rate_factor / (1 - std::pow(adam.beta1, t)));
  const auto correction = static_cast<float>(1 / (1 - std::pow(adam.beta2, t)));
  const auto gain1 = static_cast<float>(1 - adam.beta1);
  const auto gain2 = static_cast<float>(1 - adam.beta2);
  const auto epsilon = static_cast<float>(adam.epsilon);
  // Keeps the moment of a weight without gradient from decaying into slow subnormal numbers.
  constexpr float kTiny = 1e-32F;

  const std::span<const float> g = part_of(gradient, part, parts);
  const std::span<float> w = part_of(weights, part, parts);
  const std::span<float> m = part_of(first_moment, part, parts);
  const std::span<float> v = part_of(second_moment, part, parts);
  const std::int64_t first = w.data() - weights.data_ptr<float>();
  for (const Parameter& parameter : layout.parameters()) {
    if (parameter.rate == 0) continue;
    const float own_rate = rate * parameter.rate;
    const std::int64_t end = std::min(parameter.offset + parameter.size - first, std::ssize(w));
    for (std::int64_t i = std::max<std::int64_t>(parameter.offset - first, 0); i < end; ++i) {
      m[i] += gain1 * (g[i] - m[i]);
      v[i] += gain2 * (g[i] * g[i] + kTiny - v[i]);
      w[i] -= own_rate * m[i] / (std::sqrt(v[i] * correction) + epsilon);
    }
  }
  if (!average.defined()) return;
  const auto share = static_cast<float>(average_step(*this));
  const std::span<float> a = part_of(average, part, parts);
  for (std::size_t i = 0; i < w.size(); ++i) a[i] += share * (w[i] - a[i]);
}

void ParameterGroup::step_in_libtorch(const at::Tensor& gradient, double rate_factor) {
  const at::Tensor count = at::full({}, ++updates, weights.options());
  const at::Tensor before = rates.defined() ? weights.clone() : at::Tensor();
  at::_fused_adam_(weights, gradient, first_moment, second_moment, {}, count,
                   adam.rate * rate_factor, adam.beta1, adam.beta2, /*weight_decay=*/0,
                   adam.epsilon,
                   /*amsgrad=*/false, /*maximize=*/false);
  if (rates.defined()) weights.sub_(before).mul_(rates).add_(before);
  if (average.defined()) average.lerp_(weights, average_step(*this));
}

}  // namespace causalgan
