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
  std::vector<float> rates(layout.size());
  for (const Parameter& parameter : layout.parameters())
    std::fill_n(rates.begin() + parameter.offset, parameter.size, parameter.rate);
  return to_tensor(rates, {-1}, device);
}

// SOAP's schedule. While its rate warms up, and as long again, it refines its bases more often.
constexpr std::int64_t kWarmUpSteps = 50;

bool observes_at(std::int64_t update) {
  return update % 4 == 1;
}

bool refines_at(std::int64_t update) {
  return update % (update < 2 * kWarmUpSteps ? 4 : 20) == 0;
}

double rate_of(const ParameterGroup& group, double rate_factor) {
  const double warmth = group.adam.soap ? static_cast<double>(group.updates) / kWarmUpSteps : 1;
  return group.adam.rate * rate_factor * std::min(warmth, 1.0);
}

/// Returns the factors of the step that `updates` counts, in a kernel that has no tensors yet.
kernels::AdamStep adam_factors(const ParameterGroup& group, double rate_factor) {
  const AdamOptions& adam = group.adam;
  const auto t = static_cast<double>(group.updates);
  kernels::AdamStep step{};
  step.rate = static_cast<float>(rate_of(group, rate_factor) / (1 - std::pow(adam.beta1, t)));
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

/// Takes Adam's step on the CPU for the values of one parameter that start at `first` in the
/// group's buffers. It moves `w`, which need not be the group's weights.
void move_by_adam(const ParameterGroup& group, kernels::AdamStep factors, std::int64_t first,
                  std::span<const float> g, std::span<float> w) {
  // Keeps the moment of a weight without gradient from decaying into slow subnormal numbers.
  constexpr float kTiny = 1e-32F;
  float* m = group.first_moment.data_ptr<float>() + first;
  float* v = group.second_moment.data_ptr<float>() + first;
  for (std::size_t i = 0; i < w.size(); ++i) {
    m[i] += factors.gain1 * (g[i] - m[i]);
    v[i] += factors.gain2 * (g[i] * g[i] + kTiny - v[i]);
    w[i] -= factors.rate * m[i] / (std::sqrt(v[i] * factors.correction) + factors.epsilon);
  }
}

/// Does the same for all of a group's values on any device. If `moved` is the group's weights, the
/// fused kernel also updates their EMA and their rounded copy, and then it returns true.
bool move_by_adam(const ParameterGroup& group, double rate_factor, const at::Tensor& gradient,
                  const at::Tensor& moved) {
  if (!kAdamKernels.suits({moved, gradient})) {
    const AdamOptions& adam = group.adam;
    const at::Tensor before = group.rates.defined() ? moved.clone() : at::Tensor();
    at::_fused_adam_(moved, gradient, group.first_moment, group.second_moment, {},
                     at::full({}, group.updates, moved.options()), rate_of(group, rate_factor),
                     adam.beta1, adam.beta2, /*weight_decay=*/0, adam.epsilon, /*amsgrad=*/false,
                     /*maximize=*/false);
    if (before.defined()) moved.sub_(before).mul_(group.rates).add_(before);
    return false;
  }
  const at::Tensor flat = gradient.contiguous();
  const kernels::Launch on(moved);
  kernels::AdamStep step = adam_factors(group, rate_factor);
  step.count = kernels::index_of(moved.numel());
  step.gradient = on(flat);
  step.weights = on(moved);
  step.first_moment = on(group.first_moment);
  step.second_moment = on(group.second_moment);
  step.rates = on(group.rates);
  const bool is_whole_step = moved.is_same(group.weights);
  if (is_whole_step) {
    step.ema = on(group.ema);
    step.rounded = on(group.rounded);
  }
  on.run(step);
  return is_whole_step;
}

std::vector<Piece> pieces_of(const ParameterGroup& group) {
  constexpr std::int64_t kLongestForAdam = 1 << 15;
  constexpr std::int64_t kCostOfWeight = 100;  // It stands for the passes through memory.
  const std::vector<Parameter>& parameters = group.layout.parameters();
  // Small neighbours share a piece, as the paper's controller has very many of them.
  const auto can_join = [&](const Piece& last, const Piece& next) {
    return !group.eigenbases && last.offset + last.size == next.offset &&
           last.size + next.size <= kLongestForAdam &&
           parameters[last.parameter].rate == parameters[next.parameter].rate;
  };
  std::vector<Piece> pieces;
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    const Parameter& parameter = parameters[p];
    const std::int64_t longest = group.eigenbases ? parameter.size : kLongestForAdam;
    const std::int64_t turning = group.eigenbases ? group.eigenbases->cost(p) : 0;
    for (std::int64_t first = 0; first < parameter.size; first += longest) {
      const std::int64_t size = std::min(longest, parameter.size - first);
      const Piece piece = {p, parameter.offset + first, size, kCostOfWeight * size + turning};
      if (!pieces.empty() && can_join(pieces.back(), piece)) {
        pieces.back().size += piece.size;
        pieces.back().cost += piece.cost;
      } else {
        pieces.push_back(piece);
      }
    }
  }
  return pieces;
}

}  // namespace

std::span<float> floats_in(const at::Tensor& flat, const Piece& piece) {
  return floats_of(flat).subspan(piece.offset, piece.size);
}

ParameterGroup::ParameterGroup(std::string name, ParameterLayout layout, AdamOptions adam,
                               Random random, at::Device device)
    : name(std::move(name)),
      layout(std::move(layout)),
      adam(adam),
      weights(to_tensor(this->layout.initial_values(random), {-1}, device)),
      first_moment(at::zeros_like(weights)),
      second_moment(at::zeros_like(weights)),
      ema(adam.ema_decay > 0 ? weights.clone() : at::Tensor()),
      rates(rates_of(this->layout, device)) {
  if (adam.soap) eigenbases.emplace(this->layout, device);
  pieces = pieces_of(*this);
}

ParameterGroup ParameterGroup::copy_to(at::Device device) const {
  ParameterGroup copy = *this;
  copy.rounded.reset();
  copy.products.reset();
  for (at::Tensor* buffer :
       {&copy.weights, &copy.first_moment, &copy.second_moment, &copy.ema, &copy.rates}) {
    *buffer = copy_of(*buffer, device);
  }
  if (auto& own = copy.eigenbases) {
    own->covariances = copy_of(own->covariances, device);
    own->bases = copy_of(own->bases, device);
  }
  return copy;
}

void ParameterGroup::step(const at::Tensor& gradient, double rate_factor) {
  if (!weights.is_cpu()) return step_in_kernels(gradient, rate_factor);
  ++updates;
  for (const Piece& piece : pieces) step_piece(piece, gradient, rate_factor);
}

void ParameterGroup::step_piece(const Piece& piece, const at::Tensor& gradient,
                                double rate_factor) const {
  const std::size_t p = piece.parameter;
  const Parameter& parameter = layout.parameters()[p];
  if (parameter.rate == 0) return update_ema(piece);
  kernels::AdamStep factors = adam_factors(*this, rate_factor);
  factors.rate *= parameter.rate;
  if (!eigenbases) {
    move_by_adam(*this, factors, piece.offset, floats_in(gradient, piece),
                 floats_in(weights, piece));
  } else {
    const WithoutAutograd plainly;
    const at::Tensor slope = values_in(gradient, parameter);
    const at::Tensor change = at::zeros_like(slope);
    move_by_adam(*this, factors, piece.offset, floats_of(eigenbases->turn(p, slope)),
                 floats_of(change));
    values_in(weights, parameter).add_(eigenbases->turn_back(p, change));
    if (observes_at(updates)) eigenbases->observe(p, slope);
    if (refines_at(updates)) eigenbases->refine(p);
  }
  update_ema(piece);
}

void ParameterGroup::update_ema(const Piece& piece) const {
  if (!ema.defined()) return;
  const auto share = static_cast<float>(ema_step(*this));
  const std::span<float> average = floats_in(ema, piece);
  const std::span<const float> now = floats_in(weights, piece);
  for (std::size_t i = 0; i < now.size(); ++i) average[i] += share * (now[i] - average[i]);
}

std::vector<std::span<float>> ParameterGroup::optimiser_state(const Piece& piece) const {
  std::vector state = {floats_in(first_moment, piece), floats_in(second_moment, piece)};
  if (!eigenbases) return state;
  for (const at::Tensor& matrix : eigenbases->matrices_of(piece.parameter))
    state.push_back(floats_of(matrix));
  return state;
}

void ParameterGroup::step_in_kernels(const at::Tensor& gradient, double rate_factor) {
  ++updates;
  if (eigenbases) {
    if (!products || !products->gradient.is_same(gradient))
      products.emplace(layout, *eigenbases, gradient);
    products->turn();
    move_by_adam(*this, rate_factor, products->turned, products->change.zero_());
    products->turn_back();
    weights.add_(products->turned);
    if (observes_at(updates)) {
      products->square();
      eigenbases->observe_squares(products->squares);
    }
    if (refines_at(updates)) eigenbases->refine_in_libtorch();
  } else if (move_by_adam(*this, rate_factor, gradient, weights)) {
    rounded_at = {updates, weights._version()};
    return;
  }
  if (ema.defined()) ema.lerp_(weights, ema_step(*this));
  round_weights();
}

void ParameterGroup::round_weights() {
  const std::pair<std::int64_t, std::int64_t> now = {updates, weights._version()};
  if (rounded.defined() && std::exchange(rounded_at, now) != now) rounded.copy_(weights);
}

}  // namespace causalgan
