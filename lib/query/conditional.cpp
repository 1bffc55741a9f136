#include "query/conditional.h"
#include <boost/math/special_functions/erf.hpp>
#include <numbers>
#include <numeric>
#include "core/normal.h"

namespace causalgan {
namespace {

Spline spline_of(const Variable& node, std::span<const float> head) {
  Spline::Slopes slopes{};
  if (node.is_discrete()) return {0, slopes};
  for (int k = 0; k < Spline::kKnots; ++k) {
    slopes[k] = Spline::kLeastSlope + std::max(head[1 + k], 0.0F) +
                std::log1p(std::exp(-std::abs(head[1 + k])));
  }
  return {head[0], slopes};
}

double draw_normal_between(double low, double high, double uniform) {
  if (low < -high) return -draw_normal_between(-high, -low, uniform);
  const double tail = std::lerp(upper_tail(high), upper_tail(low), uniform);
  if (!(tail > 0)) return low;
  return std::numbers::sqrt2 *
         boost::math::erfc_inv(
             2 * std::min(tail, 1 - 0x1p-53),
             boost::math::policies::make_policy(boost::math::policies::promote_double<false>()));
}

double exponential(Random& random) {
  return -std::log(random.fine_uniform());
}

}  // namespace

Conditional::Conditional(const Variable& node, std::span<const float> head)
    : node_(&node), spline_(spline_of(node, head)) {
  if (!node.is_discrete()) return;
  probabilities_.assign(head.begin(), head.end());
  if (node.kind == NodeKind::binary) probabilities_.insert(probabilities_.begin(), 0);
  const double highest = std::ranges::max(probabilities_);
  for (double& p : probabilities_) p = std::exp(std::max(p - highest, -600.0));
  const double total = std::reduce(probabilities_.begin(), probabilities_.end());
  for (double& p : probabilities_) p /= total;
}

std::pair<double, double> Conditional::noise_between(const Allowed& allowed) const {
  return {spline_.noise(allowed.low), spline_.noise(allowed.high)};
}

double Conditional::mass(const Allowed& allowed) const {
  if (!allowed.is_observed) return 1;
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
