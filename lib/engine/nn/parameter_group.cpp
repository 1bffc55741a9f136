#include "causalgan/engine/nn/parameter_group.h"

#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/full.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <cmath>

#include "causalgan/engine/backend/cuda/fused.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

/// How far the average moves towards the weights. Its memory grows with the run, so that even a
/// short run forgets its random start.
double ema_step(const ParameterGroup& group) {
  const auto updates = static_cast<double>(group.updates);
  return std::max(1 - group.adam.ema_decay, 10 / (9 + updates));
}

at::Tensor rates_of(const ParameterLayout& layout, at::Device device) {
  if (std::ranges::all_of(layout.parameters(), [](const Parameter& p) { return p.rate == 1; }))
    return {};
  std::vector<float> rates;
  for (const Parameter& parameter : layout.parameters())
    rates.insert(rates.end(), parameter.size, parameter.rate);
  return to_tensor(rates, {-1}, device);
}

/// Returns the factors of the step that `updates` counts, in a kernel that has no tensors yet.
kernels::AdamStep adam_factors(const ParameterGroup& group, double rate_factor) {
  const AdamOptions& adam = group.adam;
  const auto t = static_cast<double>(group.updates);
  kernels::AdamStep step{};
  step.rate = static_cast<float>(adam.rate * rate_factor / (1 - std::pow(adam.beta1, t)));
  step.correction = static_cast<float>(1 / (1 - std::pow(adam.beta2, t)));
  step.gain1 = static_cast<float>(1 - adam.beta1);
  step.gain2 = static_cast<float>(1 - adam.beta2);
  step.epsilon = static_cast<float>(adam.epsilon);
  step.ema_share = static_cast<float>(ema_step(group));
  return step;
}

std::vector<at::Tensor> try_adam(at::Device device, at::ScalarType type) {
  ParameterLayout layout;
  layout.add("slow", {300}, 0, 0.1F);
  layout.add("fast", {277}, 0, 0.1F);
  layout.set_rate("slow", 0.5F);
  ParameterGroup group("trial", layout, {0.1, 0.5, 0.9, 1e-3, 0.9}, Random(1), device);
  if (type == at::kBFloat16) group.rounded = group.weights.to(type);
  for (int step = 0; step < 3; ++step) group.step(kernels::trial_values({577}, device), 0.7);
  group.round_weights();
  return {group.rounded.defined() ? group.rounded : group.weights, group.first_moment,
          group.second_moment, group.ema};
}

const kernels::Family kAdamKernels("Adam", try_adam);

}  // namespace

ParameterGroup::ParameterGroup(std::string name, ParameterLayout layout, AdamOptions adam,
                               Random random, at::Device device)
    : name(std::move(name)),
      layout(std::move(layout)),
      adam(adam),
      weights(to_tensor(this->layout.initial_values(random), {-1}, device)),
      first_moment(at::zeros_like(weights)),
      second_moment(at::zeros_like(weights)),
      ema(adam.ema_decay > 0 ? weights.clone() : at::Tensor()),
      rates(rates_of(this->layout, device)) {}

ParameterGroup ParameterGroup::copy_to(at::Device device) const {
  ParameterGroup copy = *this;
  copy.rounded.reset();
  for (at::Tensor* buffer :
       {&copy.weights, &copy.first_moment, &copy.second_moment, &copy.ema, &copy.rates}) {
    *buffer = copy_of(*buffer, device);
  }
  return copy;
}

void ParameterGroup::step(const at::Tensor& gradient, double rate_factor) {
  if (weights.is_cpu()) {
    ++updates;
    return step_part(gradient, rate_factor, 0, 1);
  }
  if (!kAdamKernels.suits({weights, gradient})) return step_in_libtorch(gradient, rate_factor);

  ++updates;
  const at::Tensor flat = gradient.contiguous();
  const kernels::Launch on(weights);
  kernels::AdamStep step = adam_factors(*this, rate_factor);
  step.count = kernels::index_of(weights.numel());
  step.gradient = on(flat);
  step.weights = on(weights);
  step.first_moment = on(first_moment);
  step.second_moment = on(second_moment);
  step.rates = on(rates);
  step.ema = on(ema);
  step.rounded = on(rounded);
  on.run(step);
  rounded_at = {updates, weights._version()};
}

void ParameterGroup::round_weights() {
  const std::pair<std::int64_t, std::int64_t> now = {updates, weights._version()};
  if (rounded.defined() && std::exchange(rounded_at, now) != now) rounded.copy_(weights);
}

void ParameterGroup::step_part(const at::Tensor& gradient, double rate_factor, int part,
                               int parts) const {
  const kernels::AdamStep factors = adam_factors(*this, rate_factor);
  // Keeps the moment of a weight without gradient from decaying into slow subnormal numbers.
  constexpr float kTiny = 1e-32F;

  const std::span<const float> g = part_of(gradient, part, parts);
  const std::span<float> w = part_of(weights, part, parts);
  const std::span<float> m = part_of(first_moment, part, parts);
  const std::span<float> v = part_of(second_moment, part, parts);
  const std::int64_t first = w.data() - weights.data_ptr<float>();
  for (const Parameter& parameter : layout.parameters()) {
    if (parameter.rate == 0) continue;
    const float own_rate = factors.rate * parameter.rate;
    const std::int64_t end = std::min(parameter.offset + parameter.size - first, std::ssize(w));
    for (std::int64_t i = std::max<std::int64_t>(parameter.offset - first, 0); i < end; ++i) {
      m[i] += factors.gain1 * (g[i] - m[i]);
      v[i] += factors.gain2 * (g[i] * g[i] + kTiny - v[i]);
      w[i] -= own_rate * m[i] / (std::sqrt(v[i] * factors.correction) + factors.epsilon);
    }
  }
  if (!ema.defined()) return;
  const std::span<float> a = part_of(ema, part, parts);
  for (std::size_t i = 0; i < w.size(); ++i) a[i] += factors.ema_share * (w[i] - a[i]);
}

void ParameterGroup::step_in_libtorch(const at::Tensor& gradient, double rate_factor) {
  const at::Tensor count = at::full({}, ++updates, weights.options());
  const at::Tensor before = rates.defined() ? weights.clone() : at::Tensor();
  at::_fused_adam_(weights, gradient, first_moment, second_moment, {}, count,
                   adam.rate * rate_factor, adam.beta1, adam.beta2, /*weight_decay=*/0,
                   adam.epsilon,
                   /*amsgrad=*/false, /*maximize=*/false);
  if (rates.defined()) weights.sub_(before).mul_(rates).add_(before);
  if (ema.defined()) ema.lerp_(weights, ema_step(*this));
}

}  // namespace causalgan
