#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>
#include "causalgan/privacy/bounds.h"

namespace causalgan {
namespace {

/// Returns the Renyi orders that Opacus 1.6 uses, and some larger ones that a small epsilon needs.
std::vector<double> renyi_orders() {
  std::vector<double> orders;
  for (int tenths = 11; tenths < 110; ++tenths) orders.push_back(tenths / 10.0);
  for (int order = 12; order < 64; ++order) orders.push_back(order);
  orders.insert(orders.end(), {80, 96, 128, 192, 256, 384, 512, 1024});
  return orders;
}

/// Returns log E[exp(order * loss)], where the expectation is over the outputs without the
/// protected row. The integrand is smooth and falls like a Gaussian, so the trapezoidal rule is
/// exact up to rounding.
double log_moment(const Mechanism& mechanism, double order) {
  const double sigma = mechanism.noise;
  const double spacing = std::min(sigma, sigma * sigma) / 2;
  std::vector<double> logs(static_cast<std::size_t>((order + 24 * sigma) / spacing) + 1);
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const double output = static_cast<double>(i) * spacing - 12 * sigma;
    logs[i] = order * privacy_loss(mechanism, output) - output * output / (2 * sigma * sigma);
  }
  const double highest = std::ranges::max(logs);
  double sum = 0;
  for (const double term : logs) sum += std::exp(term - highest);
  constexpr double kRounding = 1e-14;  // added so that rounding never makes the result too low
  return highest + std::log(sum * spacing / sigma / std::sqrt(2 * std::numbers::pi)) + kRounding;
}

}  // namespace

double rdp_epsilon(std::span<const Mechanism> mechanisms, double delta) {
  double best = HUGE_VAL;
  for (const double order : renyi_orders()) {
    double divergence = 0;
    for (const Mechanism& mechanism : mechanisms) {
      divergence +=
          static_cast<double>(mechanism.steps) * log_moment(mechanism, order) / (order - 1);
    }
    best =
        std::min(best, divergence + std::log1p(-1 / order) - std::log(delta * order) / (order - 1));
    // The divergence only grows with the order, so no later order can give a better bound.
    if (divergence > best + 1) break;
  }
  return std::max(best, 0.0);
}

}  // namespace causalgan
