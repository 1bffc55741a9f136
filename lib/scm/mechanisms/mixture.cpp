#include "causalgan/scm/mechanisms/mixture.h"

#include <bit>
#include <boost/math/special_functions/erf.hpp>
#include <numeric>

#include "causalgan/core/normal.h"

namespace causalgan {
namespace {

constexpr double kHalfLogTwoPi = 0.9189385332046727;

/// A normal component's likelihood f of one value. The other fields are its derivatives over f, by
/// the mean in deviations (m) and by the log deviation (s).
struct NormalFit {
  double log_f;
  double m, s, mm, ms, ss;
};

NormalFit fit_of_density(double z) {
  const double z2 = z * z;
  return {-z2 / 2 - kHalfLogTwoPi, z, z2 - 1, z2 - 1, z * (z2 - 3), z2 * (z2 - 4) + 1};
}

NormalFit fit_of_interval(double low, double high) {
  // Beyond this the probability underflows, and is close to a multiple of the density at its edge.
  constexpr double kFar = 30;
  if (low > kFar || high < -kFar) {
    const double z = low > kFar ? low : high;
    const double z2 = z * z;
    return {-z2 / 2 - kHalfLogTwoPi - std::log(kFar), z, z2, z2 - 1, z * (z2 - 2), z2 * (z2 - 2)};
  }
  const double f = std::max(normal_between(low, high), 1e-300);
  std::array<double, 4> moments{};
  for (const auto& [z, sign] : {std::pair(low, 1), {high, -1}}) {
    if (std::isinf(z)) continue;
    double term = sign * std::exp(-z * z / 2 - kHalfLogTwoPi) / f;
    for (double& moment : moments) moment += std::exchange(term, term * z);
  }
  const auto [m0, m1, m2, m3] = moments;
  return {std::log(f), m0, m1, m1, m2 - m0, m3 - m1};
}

/// Replaces logarithms with their shares of the total, and returns the logarithm of that total.
double normalise_logs(std::span<double> logs) {
  if (logs.size() == 1) return std::exchange(logs[0], 1);
  const double highest = std::ranges::max(logs);
  double total = 0;
  for (double& x : logs) total += x = std::exp(x - highest);
  for (double& x : logs) x /= total;
  return highest + std::log(total);
}

/// The piece that `uniform` falls into. `uniform` becomes its place within that piece.
int choose_piece(std::span<const double> masses, double& uniform) {
  double left = uniform * std::reduce(masses.begin(), masses.end());
  int piece = 0;
  for (int j = 0; j < std::ssize(masses) && left > 0; ++j) {
    if (masses[j] <= 0) continue;
    piece = j;
    uniform = std::min(left / masses[j], 1 - 0x1p-53);
    left -= masses[j];
  }
  return piece;
}

/// Floats in the order of whole numbers, and back.
std::int64_t rank_of_float(float x) {
  const auto bits = std::bit_cast<std::int32_t>(std::abs(x));
  return x < 0 ? -bits : bits;
}
float float_of_rank(std::int64_t rank) {
  const auto size = std::bit_cast<float>(static_cast<std::int32_t>(std::abs(rank)));
  return rank < 0 ? -size : size;
}

}  // namespace

double normal_quantile_between(double low, double high, double uniform) {
  if (low < -high) return -normal_quantile_between(-high, -low, 1 - uniform);
  const double tail = std::lerp(upper_tail(low), upper_tail(high), uniform);
  if (!(tail > 0)) return low;
  return std::numbers::sqrt2 *
         boost::math::erfc_inv(
             2 * std::min(tail, 1 - 0x1p-53),
             boost::math::policies::make_policy(boost::math::policies::promote_double<false>()));
}

MixtureForm network_form(const Variable& node) {
  return {node.traits.only_masses ? 0 : 4, node.traits.skewed, /*staggered=*/true};
}

Mixture::Mixture(const Variable& node, MixtureForm form)
    : node_(&node),
      form_(form),
      pieces_(form.components + static_cast<int>(node.traits.masses.size()) +
              (node.traits.outliers.empty() ? 0 : 1)),
      low_(node.standardise(node.range.low)),
      high_(node.standardise(node.range.high)),
      step_(node.traits.step / node.scale) {
  // Positive amounts are measured from 0. Otherwise the origin lies just below the lowest value.
  const double margin = std::max(step_, 1e-4 * std::abs(low_));
  origin_ = node.range.low > node.traits.step
                ? std::min<double>(node.standardise(0), low_ - 1e-6 * std::abs(low_))
                : low_ - margin;
  origin_ = std::min(origin_, -1e-9);
  warped_low_ = warp(low_);
  warped_high_ = warp(high_);
}

double Mixture::mean_start(int component) const {
  if (!form_.staggered) return 0;
  return form_.logarithmic ? component - 3.0 : 0.8 * component - 1.2;
}

double Mixture::warp(double value) const {
  return form_.logarithmic ? std::log(std::max(1 - value / origin_, 1e-30)) : value;
}

float Mixture::grid_value(double steps) const {
  return node_->standardise(node_->step_value(steps));
}

Mixture::Weights Mixture::weights(const double* head) const {
  Weights shares;
  std::copy_n(head + logit_output(0), pieces_, shares.begin());
  normalise_logs(std::span(shares).first(pieces_));
  return shares;
}

Mixture::Normal Mixture::component(const double* head, int k) const {
  const double log_deviation = head[deviation_output(k)] + deviation_start();
  return {head[mean_output(k)] + mean_start(k),
          kLeastDeviation + std::exp(std::min(log_deviation, kLargestLogDeviation))};
}

Mixture::Place Mixture::locate(float value) const {
  const ValueTraits& traits = node_->traits;
  const auto is_value = [&](double x) { return node_->standardise(x) == value; };
  Place place;
  if (const auto times = std::ranges::count_if(traits.outliers, is_value); times > 0) {
    place.piece = pieces_ - 1;
    place.log_share = std::log(static_cast<double>(times) / std::ssize(traits.outliers));
    return place;
  }
  if (const auto mass = std::ranges::find_if(traits.masses, is_value); mass != traits.masses.end())
    place.piece = components() + static_cast<int>(mass - traits.masses.begin());
  place.low = value == low_ ? -HUGE_VAL : warp(value - step_ / 2);
  place.high = value == high_ ? HUGE_VAL : warp(value + step_ / 2);
  // A density counts for nothing beside a probability.
  place.in_components = components() > 0 && (place.piece < 0 || place.low < place.high);
  if (form_.logarithmic) place.log_slope = -std::log(std::max(value - origin_, 1e-30));
  return place;
}

// With N the sum over pieces of exp(logit) x likelihood, the result is log N - log sum exp(logit).
double Mixture::log_probability(const double* head, const Place& place, double* gradient,
                                double* hessian) const {
  const int size = outputs();
  if (gradient != nullptr) std::fill_n(gradient, size, 0);
  if (hessian != nullptr) std::fill_n(hessian, size * size, 0);
  if (!place.in_components && place.piece < 0) return -HUGE_VAL;

  if (pieces_ == 1 && components() == 1 && place.low == place.high && hessian == nullptr) {
    // This is the commonest case, one normal density, without the work of mixing.
    const auto [mean, deviation] = component(head, 0);
    const NormalFit fit = fit_of_density((place.low - mean) / deviation);
    if (gradient != nullptr) {
      gradient[0] = fit.m / deviation;
      gradient[1] = fit.s * (1 - kLeastDeviation / deviation);
    }
    return fit.log_f + place.log_slope - std::log(deviation);
  }

  Weights prior{};
  Weights posterior{};
  std::copy_n(head + logit_output(0), pieces_, prior.begin());
  std::fill_n(posterior.begin(), pieces_, -HUGE_VAL);
  if (place.piece >= 0) posterior[place.piece] = prior[place.piece] + place.log_share;
  const int used = place.in_components ? components() : 0;
  std::array<NormalFit, kMostComponents> fits;
  std::array<double, kMostComponents> deviations;
  for (int k = 0; k < used; ++k) {
    const auto [mean, deviation] = component(head, k);
    const double z = (place.low - mean) / deviation;
    const bool is_density = place.low == place.high;
    fits[k] = is_density ? fit_of_density(z) : fit_of_interval(z, (place.high - mean) / deviation);
    posterior[k] =
        prior[k] + fits[k].log_f + (is_density ? place.log_slope - std::log(deviation) : 0);
    deviations[k] = deviation;
  }
  const double log_total = normalise_logs(std::span(posterior).first(pieces_));
  const double result = log_total - normalise_logs(std::span(prior).first(pieces_));
  if (gradient == nullptr) return result;

  const auto add = [&](int a, int b, double value) {
    if (hessian == nullptr) return;
    hessian[a * size + b] += value;
    if (a != b) hessian[b * size + a] += value;
  };
  for (int k = 0; k < used; ++k) {
    const NormalFit& fit = fits[k];
    const int m = mean_output(k);
    const int s = deviation_output(k);
    const double share = posterior[k];
    const double by_mean = 1 / deviations[k];
    const bool is_capped = head[s] + deviation_start() > kLargestLogDeviation;
    const double by_log = is_capped ? 0 : 1 - kLeastDeviation * by_mean;
    gradient[m] = share * fit.m * by_mean;
    gradient[s] = share * fit.s * by_log;
    add(m, m, share * fit.mm * by_mean * by_mean);
    add(m, s, share * fit.ms * by_mean * by_log);
    add(s, s, share * by_log * (fit.ss * by_log + fit.s * (1 - by_log)));
    add(m, logit_output(k), gradient[m]);
    add(s, logit_output(k), gradient[s]);
  }
  std::copy_n(posterior.begin(), pieces_, gradient + logit_output(0));
  for (int a = 0; a < size && hessian != nullptr; ++a) {
    for (int b = 0; b < size; ++b) hessian[a * size + b] -= gradient[a] * gradient[b];
  }
  for (int j = 0; j < pieces_; ++j) {
    add(logit_output(j), logit_output(j), posterior[j] - prior[j]);
    for (int i = 0; i <= j && hessian != nullptr; ++i)
      add(logit_output(i), logit_output(j), prior[i] * prior[j]);
    gradient[logit_output(j)] -= prior[j];
  }
  return result;
}

std::pair<double, double> Mixture::preimage(float low, float high) const {
  if (low > high_ || high < low_ || low > high) return {0, 0};
  // The edge of the outermost step that lies within a bound. `inward` is 1 for the lower bound.
  const auto edge = [&](float bound, int inward) {
    if (step_ == 0) return warp(bound);
    double steps = std::round((bound - low_) / step_);
    if (inward * (grid_value(steps) - bound) < 0) steps += inward;
    return warp(low_ + (steps - inward / 2.0) * step_);
  };
  const double from = low <= low_ ? -HUGE_VAL : edge(low, 1);
  return {from, std::max(from, high >= high_ ? HUGE_VAL : edge(high, -1))};
}

Mixture::Weights Mixture::masses(const double* head, float low, float high) const {
  Weights shares = weights(head);
  const auto [from, to] = preimage(low, high);
  for (int k = 0; k < components() && (std::isfinite(from) || std::isfinite(to)); ++k) {
    const auto [mean, deviation] = component(head, k);
    shares[k] *= normal_between((from - mean) / deviation, (to - mean) / deviation);
  }
  const auto is_within = [&](double x) {
    return node_->standardise(x) >= low && node_->standardise(x) <= high;
  };
  const ValueTraits& traits = node_->traits;
  for (int j = components(); const double mass : traits.masses) shares[j++] *= is_within(mass);
  if (!traits.outliers.empty()) {
    shares[pieces_ - 1] *= static_cast<double>(std::ranges::count_if(traits.outliers, is_within)) /
                           static_cast<double>(traits.outliers.size());
  }
  return shares;
}

double Mixture::mass(const double* head, float low, float high) const {
  const Weights shares = masses(head, low, high);
  return std::reduce(shares.begin(), shares.begin() + pieces_);
}

std::pair<double, double> Mixture::mean(const double* head) const {
  const auto above = [](double z) { return std::abs(z) < 6 ? upper_tail(z) : z < 0 ? 1.0 : 0.0; };
  const auto density = [](double z) {
    return std::abs(z) < 6 ? std::exp(-z * z / 2 - kHalfLogTwoPi) : 0;
  };
  const Weights shares = weights(head);
  double total = 0;
  double slope = 0;
  for (int k = 0; k < components(); ++k) {
    const auto [centre, deviation] = component(head, k);
    const double a = (warped_low_ - centre) / deviation;
    const double b = (warped_high_ - centre) / deviation;
    const double above_a = above(a);
    const double above_b = above(b);
    const double inside = above_a - above_b;
    double moved = inside;
    double sum = low_ * (1 - above_a) + high_ * above_b;
    if (form_.logarithmic) {
      moved = -origin_ * std::exp(std::min(centre + deviation * deviation / 2, 600.0)) *
              normal_between(a - deviation, b - deviation);
      sum += moved + origin_ * inside;
    } else {
      sum += centre * inside + deviation * (density(a) - density(b));
    }
    if (step_ > 0) {  // This is the first term of the Euler-Maclaurin formula, for the lower end.
      const double stretch = form_.logarithmic ? low_ - origin_ : 1;
      sum -= step_ / 24 * std::min(step_ * density(a) / (deviation * stretch), 1.0);
    }
    total += shares[k] * sum;
    slope += shares[k] * moved;
  }
  for (int j = components(); const double mass : node_->traits.masses)
    total += shares[j++] * node_->standardise(mass);
  const double counted = node_->traits.outliers.empty() ? 1 : 1 - shares[pieces_ - 1];
  return {total / counted, slope / counted};
}

float Mixture::value_in(const double* head, int piece, float low, float high,
                        double uniform) const {
  const ValueTraits& traits = node_->traits;
  if (piece >= components() + std::ssize(traits.masses)) {
    const auto standard = [&](double x) { return node_->standardise(x); };
    const auto first = std::ranges::lower_bound(traits.outliers, low, {}, standard);
    const auto count = std::ranges::upper_bound(traits.outliers, high, {}, standard) - first;
    return count > 0 ? standard(first[static_cast<int>(uniform * count)]) : low_;
  }
  if (piece >= components()) return node_->standardise(traits.masses[piece - components()]);

  const auto [from, to] = preimage(low, high);
  const auto [mean, deviation] = component(head, piece);
  const double warped =
      mean + deviation * normal_quantile_between((from - mean) / deviation, (to - mean) / deviation,
                                                 uniform);
  const double value = form_.logarithmic ? -origin_ * std::expm1(warped) : warped;
  const double inside = std::fmin(std::fmax(value, std::max(low, low_)), std::min(high, high_));
  return step_ > 0 ? grid_value(std::round((inside - low_) / step_)) : static_cast<float>(inside);
}

float Mixture::draw(const double* head, double uniform) const {
  const Weights shares = weights(head);
  const int piece = choose_piece(std::span(shares).first(pieces_), uniform);
  return value_in(head, piece, -INFINITY, INFINITY, uniform);
}

float Mixture::draw(const double* head, float low, float high, double for_piece,
                    double within) const {
  const Weights shares = masses(head, low, high);
  return value_in(head, choose_piece(std::span(shares).first(pieces_), for_piece), low, high,
                  within);
}

float Mixture::same_rank(const double* head, float observed, const double* other,
                         double uniform) const {
  const Place place = locate(observed);
  if (place.piece >= components() + std::ssize(node_->traits.masses)) return observed;
  // An end of the range that is no point mass is an ordinary value, which lies at the inner edge of
  // what is clamped to it.
  if (place.piece < 0 && step_ == 0) {
    observed = node_->clamp(observed);
    uniform = observed == low_ ? 1 : 0;
  }
  // The smaller tail is the one that doubles can resolve.
  const auto tail = [&](const double* of, bool lower, float value, bool included) {
    const float bound = included ? value : std::nextafter(value, lower ? -INFINITY : INFINITY);
    return lower ? mass(of, -INFINITY, bound) : mass(of, bound, INFINITY);
  };
  const bool lower = tail(head, true, observed, false) < 0.5;
  const double goal =
      std::lerp(tail(head, lower, observed, !lower), tail(head, lower, observed, lower), uniform);
  std::int64_t from = rank_of_float(low_);
  std::int64_t to = rank_of_float(high_);
  while (from < to) {  // This finds the least value whose rank reaches the goal.
    const std::int64_t middle = from + (to - from) / 2;
    const double reached = tail(other, lower, float_of_rank(middle), lower);
    if (lower ? reached >= goal : reached <= goal) {
      to = middle;
    } else {
      from = middle + 1;
    }
  }
  return float_of_rank(from);
}

}  // namespace causalgan
