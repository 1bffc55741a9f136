#pragma once

#include <complex>
#include <span>

namespace causalgan {

/// Computes the discrete Fourier transform, or its inverse, in place. The size must be a power of
/// two.
void fourier_transform(std::span<std::complex<double>> values, bool inverse);

}  // namespace causalgan
