#include "causalgan/scm/query/conditional.h"
#include <numeric>
#include "causalgan/core/normal.h"
#include "causalgan/scm/mechanisms/regression.h"
#include "causalgan/scm/query/twin_mechanisms.h"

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

std::vector<Conditional> conditionals_of_regression(const Scm& scm, int index,
                                                    std::span<const float> values) {
  const Variable& node = scm.model.schema[index];
  const MixtureForm form = (*scm.regressions)[index].form;
  const auto mixture = std::make_shared<const Mixture>(node, form);
  const std::vector<double> heads = regression_heads(scm, index, values);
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

struct Conditional::Blend {
  std::vector<Conditional> parts;
  std::vector<double> totals;  // the running sum of their shares, which starts at 0

  double share(std::size_t k) const { return totals[k + 1] - totals[k]; }
};

Conditional Conditional::blend(std::span<Conditional> parts, std::span<const double> weights) {
  const double total = std::reduce(weights.begin(), weights.end());
  // If every weight has underflowed, nothing speaks for one part more than another.
  const auto share = [&](std::size_t k) {
    return total > 0 ? weights[k] / total : 1 / static_cast<double>(parts.size());
  };
  Conditional result = parts.front();
  if (result.node_->is_discrete()) {
    std::ranges::fill(result.probabilities_, 0);
    for (std::size_t k = 0; k < parts.size(); ++k) {
      for (std::size_t level = 0; double& probability : result.probabilities_)
        probability += share(k) * parts[k].probabilities_[level++];
    }
    return result;
  }
  Blend all{{std::make_move_iterator(parts.begin()), std::make_move_iterator(parts.end())}, {0}};
  for (std::size_t k = 0; k < parts.size(); ++k) all.totals.push_back(all.totals.back() + share(k));
  result.blend_ = std::make_shared<const Blend>(std::move(all));
  return result;
}

const Conditional& Conditional::part_at(double& uniform) const {
  const std::vector<double>& totals = blend_->totals;
  uniform *= totals.back();
  const std::size_t k =
      std::upper_bound(totals.begin() + 1, totals.end() - 1, uniform) - totals.begin() - 1;
  uniform = std::clamp((uniform - totals[k]) / std::max(blend_->share(k), 1e-300), 1e-9, 1 - 1e-9);
  return blend_->parts[k];
}

double Conditional::likelihood(float value) const {
  if (node_->is_discrete()) return probabilities_[static_cast<std::size_t>(value)];
  return mass({.levels = {}, .point = value, .is_observed = true});
}

double Conditional::mean() const {
  constexpr int kQuantiles = 64;
  double sum = 0;
  for (int i = 0; i < kQuantiles && !mixture_; ++i) sum += quantile((i + 0.5) / kQuantiles, 0);
  if (!mixture_) return sum / kQuantiles;
  const double usual = mixture_->mean(probabilities_.data()).first;
  const std::vector<double>& outliers = node_->traits.outliers;
  if (outliers.empty()) return usual;
  for (const double outlier : outliers) sum += node_->standardise(outlier);
  return std::lerp(sum / static_cast<double>(outliers.size()), usual,
                   mixture_->mass(probabilities_.data(), mixture_->low(), mixture_->high()));
}

double Conditional::share_up_to(float value, bool is_strict) const {
  return mass(
      {.levels = {}, .point = {}, .high = value, .is_observed = true, .excludes_high = is_strict});
}

float Conditional::quantile(double uniform, double choice) const {
  if (blend_) {
    const Conditional& part = part_at(choice);
    return part.quantile(uniform, choice);
  }
  if (mixture_) return mixture_->draw(probabilities_.data(), -INFINITY, INFINITY, choice, uniform);
  if (!node_->is_discrete())
    return node_->clamp(
        spline_.value(static_cast<float>(normal_quantile_between(-HUGE_VAL, HUGE_VAL, uniform))));
  std::size_t level = 0;
  while (level + 1 < probabilities_.size() && (uniform -= probabilities_[level]) > 0) ++level;
  return static_cast<float>(level);
}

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
  if (blend_) {
    double sum = 0;
    for (std::size_t k = 0; k < blend_->parts.size(); ++k)
      sum += blend_->share(k) * blend_->parts[k].mass(allowed);
    return sum;
  }
  if (mixture_) {
    const double* head = probabilities_.data();
    const auto [low, high] = closed_bounds(allowed);
    return allowed.point
               ? std::exp(mixture_->log_probability(head, mixture_->locate(*allowed.point)))
               : mixture_->mass(head, low, high);
  }
  if (allowed.point) return std::exp(double{spline_.log_density(*allowed.point)});
  if (!node_->is_discrete()) return std::apply(normal_between, noise_between(allowed));
  double sum = 0;
  for (std::size_t k = 0; k < probabilities_.size(); ++k)
    sum += allowed.levels[k] ? probabilities_[k] : 0;
  return sum;
}

float Conditional::draw(const Allowed& allowed, Random& random) const {
  if (allowed.point) return *allowed.point;
  if (blend_) {
    double left = random.fine_uniform();
    if (!allowed.is_observed) return part_at(left).draw(allowed, random);
    left *= mass(allowed);
    std::size_t k = 0;
    while (k + 1 < blend_->parts.size() &&
           (left -= blend_->share(k) * blend_->parts[k].mass(allowed)) > 0)
      ++k;
    return blend_->parts[k].draw(allowed, random);
  }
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
  if (blend_) {  // The value of the same rank is found by bisection.
    const double rank =
        std::lerp(share_up_to(observed, true), share_up_to(observed, false), random.fine_uniform());
    float low = node_->standardise(node_->range.low);
    float high = node_->standardise(node_->range.high);
    if (observed < low || observed > high) return observed;
    if (other.share_up_to(low, false) >= rank) return low;
    for (float middle = 0;
         (middle = std::midpoint(low, high)) > low && middle < high && high - low > 1e-7F;)
      (other.share_up_to(middle, false) < rank ? low : high) = middle;
    return high;
  }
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

std::vector<Conditional> conditionals(const Scm& scm, int node, std::span<const float> values) {
  if (scm.twin_mechanisms) return scm.twin_mechanisms->conditionals(node, values);
  if (scm.regressions) return conditionals_of_regression(scm, node, values);
  const Schema& schema = scm.model.schema;
  const std::int64_t nodes = std::ssize(schema);
  const std::int64_t rows = std::ssize(values) / nodes;
  TileMlp mlp(scm.model.mechanisms[node]);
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
    mlp.forward(scm.weights.data(), count);
    for (int r = 0; r < count; ++r) {
      for (int k = 0; k < std::ssize(head); ++k) head[k] = mlp.output()[k][r];
      all.emplace_back(schema[node], head);
    }
  }
  return all;
}

}  // namespace causalgan
