#include "causalgan/scm/noisy/noise_shape.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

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
  // A bin counts if it stands far above the noise. The bins beside it count as far as their sum
  // stands above its own noise, so that a long, thin tail is not lost.
  std::vector<double> kept(count_);
  const auto is_high = [&](int b) { return shares[b] > 3.2 * noise; };
  const auto keep_tail = [&](int first, int step) {
    for (;;) {
      int length = 0;
      double best = 0.8 * noise;
      double sum = 0;
      for (int n = 1, b = first; b >= 0 && b < count_ && !is_high(b); ++n, b += step) {
        sum += shares[b];
        if (sum / std::sqrt(n) > best) std::tie(best, length) = std::pair(sum / std::sqrt(n), n);
        if (n == 4) break;
      }
      if (length == 0) return;
      for (int n = 0; n < length; ++n, first += step) kept[first] = best / std::sqrt(length);
    }
  };
  for (int b = 0; b < count_; ++b) {
    if (!is_high(b)) continue;
    kept[b] = shares[b];
    keep_tail(b - 1, -1);
    keep_tail(b + 1, 1);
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
