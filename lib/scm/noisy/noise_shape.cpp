#include "causalgan/scm/noisy/noise_shape.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace causalgan {

ResidualBins::ResidualBins(double low, double high, double scale, int count)
    : scale_(scale),
      count_(count),
      first_(std::clamp(std::asinh(low / scale), -3.0, -0.1)),
      width_((std::clamp(std::asinh(high / scale), 0.1, 3.0) - first_) / count) {}

int ResidualBins::bin_of(double residual) const {
  const double place = (std::asinh(residual / scale_) - first_) / width_;
  return static_cast<int>(std::fmin(std::fmax(place, 0), count_ - 1));
}

std::optional<NormalMixture> ResidualBins::fit(std::span<const double> shares, double noise,
                                               double rows) const {
  // A bin counts if it stands far above the noise, or somewhat above it beside one that counts.
  std::vector<double> kept(count_);
  for (int b = 0; b < count_; ++b) kept[b] = shares[b] > 3.2 * noise ? shares[b] : 0;
  for (int b = 1; b < count_; ++b) {
    if (kept[b - 1] > 0 && shares[b] > 0.7 * noise) kept[b] = shares[b];
  }
  for (int b = count_ - 1; b-- > 0;) {
    if (kept[b + 1] > 0 && shares[b] > 0.7 * noise) kept[b] = shares[b];
  }
  const double total = std::reduce(kept.begin(), kept.end());
  if (!(total > 0)) return std::nullopt;

  // So many evenly spread numbers tell about as much as the noisy histogram does.
  const auto count = static_cast<int>(std::clamp(1 / (1 / rows + 3 * noise * noise), 60.0, 1500.0));
  std::vector<double> numbers;
  double below = 0;
  for (int i = 0, b = 0; i < count; ++i) {
    const double rank = total * (i + 0.5) / count;
    while (below + kept[b] < rank) below += kept[b++];
    numbers.push_back(scale_ * std::sinh(first_ + width_ * (b + (rank - below) / kept[b])));
  }
  return fit_normal_mixture(std::move(numbers), 4);
}

}  // namespace causalgan
