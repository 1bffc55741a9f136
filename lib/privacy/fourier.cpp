#include "causalgan/privacy/fourier.h"
#include <numbers>
#include <vector>

namespace causalgan {

void fourier_transform(std::span<std::complex<double>> values, bool inverse) {
  const std::size_t size = values.size();
  for (std::size_t i = 1, reversed = 0; i < size; ++i) {
    std::size_t bit = size / 2;
    for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
    reversed ^= bit;
    if (i < reversed) std::swap(values[i], values[reversed]);
  }
  // Each root of unity is computed directly, because a running product would gather rounding
  // errors.
  std::vector<std::complex<double>> roots(size / 2);
  const double angle = (inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(size);
  for (std::size_t i = 0; i < roots.size(); ++i)
    roots[i] = std::polar(1.0, angle * static_cast<double>(i));

  for (std::size_t half = 1; half < size; half *= 2) {
    const std::size_t stride = size / (2 * half);
    for (std::size_t start = 0; start < size; start += 2 * half) {
      for (std::size_t i = 0; i < half; ++i) {
        const std::complex<double> odd = values[start + half + i] * roots[i * stride];
        values[start + half + i] = values[start + i] - odd;
        values[start + i] += odd;
      }
    }
  }
  if (!inverse) return;
  for (std::complex<double>& value : values) value /= static_cast<double>(size);
}

}  // namespace causalgan
