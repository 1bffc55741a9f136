#include "query/conditional.h"
#include <numeric>
#include "controller/regression.h"
#include "core/normal.h"

namespace causalgan {
namespace {

Spline spline_of(const Variable& node, std::span<const float> head) {
  Spline::Slopes slopes{};
  if (!has_spline(node)) return {0, slopes};
  for (int k = 0; k < Spline::kKnots; ++k) {
    slopes[k] = Spline::kLeastSlope + std::max(head[1 + k], 0.0F) +
                std::log1p(std::exp(-std::abs(head[1 + k])));
  }
  return {head[0], slopes};
}

/// The allowed values as a closed interval.
std::pair<float, float> closed_bounds(const Allowed& allowed) {
  return {allowed.excludes_low ? std::nextafter(allowed.low, INFINITY) : allowed.low,
          allowed.excludes_high ? std::nextafter(allowed.high, -INFINITY) : allowed.high};
}

/// The splines' samples depend on which end of an interval a uniform value counts from.
double draw_normal_between(double low, double high, double uniform) {
  return normal_quantile_between(low, high, low < -high ? uniform : 1 - uniform);
}

std::vector<Conditional> conditionals_of_regression(const Controller& controller, int index,
                                                    std::span<const float> values) {
  const Variable& node = controller.model.schema[index];
  const MixtureForm form = (*controller.regressions)[index].form;
  const auto mixture = std::make_shared<const Mixture>(node, form);
  const std::vector<double> heads = regression_heads(controller, index, values);
  std::vector<float> logits(head_size(node, form));
  std::vector<Conditional> all;
  all.reserve(heads.size() / logits.size());
  for (std::span rest(heads); !rest.empty(); rest = rest.subspan(logits.size())) {
    if (node.is_discrete()) {
      std::ranges::copy(rest.first(logits.size()), logits.begin());
      all.emplace_back(node, logits);
    } else {
      all.emplace_back(node, mixture, rest.first(logits.size()));
    }
  }
  return all;
}

double exponential(Random& random) {
  return -std::log(random.fine_uniform());
}

}  // namespace

Conditional::Conditional(const Variable& node, std::span<const float> head)
    : node_(&node), spline_(spline_of(node, head)) {
  if (has_spline(node)) return;
  probabilities_.assign(head.begin(), head.end());
  if (!node.is_discrete()) {
    mixture_ = std::make_shared<const Mixture>(node, network_form(node));
    return;
  }
  if (node.kind == NodeKind::binary) probabilities_.insert(probabilities_.begin(), 0);
  const double highest = std::ranges::max(probabilities_);
  for (double& p : probabilities_) p = std::exp(std::max(p - highest, -600.0));
  const double total = std::reduce(probabilities_.begin(), probabilities_.end());
  for (double& p : probabilities_) p /= total;
}

Conditional::Conditional(const Variable& node, std::shared_ptr<const Mixture> mixture,
                         std::span<const double> head)
    : node_(&node),
      probabilities_(head.begin(), head.end()),
      spline_(0, {}),
      mixture_(std::move(mixture)) {}

std::pair<double, double> Conditional::noise_between(const Allowed& allowed) const {
  return {spline_.noise(allowed.low), spline_.noise(allowed.high)};
}

double Conditional::mass(const Allowed& allowed) const {
  if (!allowed.is_observed) return 1;
  if (mixture_) {
    const double* head = probabilities_.data();
    const auto [low, high] = closed_bounds(allowed);
    return allowed.point
               ? std::exp(mixture_->log_probability(head, mixture_->locate(*allowed.point)))
               : mixture_->mass(head, low, high);
  }
  if (allowed.point)
    return std::exp(double{spline_.score(spline_.noise(*allowed.point)).log_density});
  if (!node_->is_discrete()) return std::apply(normal_between, noise_between(allowed));
  double sum = 0;
  for (std::size_t k = 0; k < probabilities_.size(); ++k)
    sum += allowed.levels[k] ? probabilities_[k] : 0;
  return sum;
}

float Conditional::draw(const Allowed& allowed, Random& random) const {
  if (allowed.point) return *allowed.point;
  if (mixture_) {
    const auto [low, high] = closed_bounds(allowed);
    const double for_piece = random.fine_uniform();
    return mixture_->draw(probabilities_.data(), low, high, for_piece, random.fine_uniform());
  }
  if (!node_->is_discrete()) {
    const auto [low, high] = noise_between(allowed);
    const float value =
        spline_.value(static_cast<float>(draw_normal_between(low, high, random.fine_uniform())));
    return node_->clamp(std::fmin(std::fmax(value, allowed.low), allowed.high));
  }
  double left = random.fine_uniform() * mass(allowed);
  std::size_t level = 0;
  for (std::size_t k = 0; k < probabilities_.size() && left > 0; ++k) {
    if (!allowed.levels[k]) continue;
    level = k;
    left -= probabilities_[k];
  }
  return static_cast<float>(level);
}

// Gumbel-max is a race in which level k arrives at time e_k / p_k, for standard exponential e_k.
// Given the winner, its time is standard exponential, and each other level arrives at that time
// plus a fresh e_k / p_k (Maddison, Tarlow and Minka 2014; Oberst and Sontag 2019).
float Conditional::counterfactual(float observed, const Conditional& other, Random& random) const {
  if (mixture_) {
    return mixture_->same_rank(probabilities_.data(), observed, other.probabilities_.data(),
                               random.fine_uniform());
  }
  if (!node_->is_discrete()) return node_->clamp(other.spline_.value(spline_.noise(observed)));
  const double first = exponential(random);
  std::vector<double> times(probabilities_.size());
  for (std::size_t k = 0; k < times.size(); ++k) {
    const double delay = static_cast<float>(k) == observed ? 0 : exponential(random);
    times[k] = (first * probabilities_[k] + delay) / other.probabilities_[k];
  }
  return static_cast<float>(std::ranges::min_element(times) - times.begin());
}

std::vector<Conditional> conditionals(const Controller& controller, int node,
                                      std::span<const float> values) {
  if (controller.regressions) return conditionals_of_regression(controller, node, values);
  const Schema& schema = controller.model.schema;
  const std::int64_t nodes = std::ssize(schema);
  const std::int64_t rows = std::ssize(values) / nodes;
  TileMlp mlp(controller.model.mechanisms[node]);
  std::vector<float> head(mlp.output().count());
  std::vector<Conditional> all;
  all.reserve(rows);
  for (std::int64_t first = 0; first < rows; first += kTile) {
    const auto count = static_cast<int>(std::min<std::int64_t>(kTile, rows - first));
    for (int line = 0; const int parent : schema[node].parents) {
      for (int r = 0; r < count; ++r)
        schema[parent].encode(values[(first + r) * nodes + parent], mlp.input()[line] + r, kTile);
      line += schema[parent].features();
    }
    mlp.forward(controller.weights.data(), count);
    for (int r = 0; r < count; ++r) {
      for (int k = 0; k < std::ssize(head); ++k) head[k] = mlp.output()[k][r];
      all.emplace_back(schema[node], head);
    }
  }
  return all;
}

}  // namespace causalgan
