#include "causalgan/privacy/release.h"

#include <cmath>
#include <stdexcept>
#include <vector>

#include "causalgan/privacy/snapping.h"

namespace causalgan {

double Release::add_noise(std::span<double> sums, double sensitivity, double share) {
  // Shares that add up to 1 can exceed it by their rounding, and so can a clipped row its bound.
  // The noise is raised by more than both.
  constexpr double kRounding = 1e-9;
  spent_share_ += share;
  const bool is_sound = share > 0 && sensitivity > 0 && spent_share_ <= 1 + kRounding;
  if (!is_sound)
    throw std::logic_error("a release must stay within what the ledger charges for it");
  const double deviation = noise_ * sensitivity / std::sqrt(share) * (1 + 1000 * kRounding);
  perturb(sums, deviation);
  return deviation;
}

void Release::perturb(std::span<double> sums, double deviation) {
  std::vector<double> normal(sums.size());
  key_.fill_normal(++rounds_, 0, normal);
  for (std::size_t i = 0; i < sums.size(); ++i)
    sums[i] = noisy_and_snapped(sums[i], normal[i], deviation);
}

}  // namespace causalgan
