#pragma once

#include <complex>
#include <span>

namespace causalgan {

/// The discrete Fourier transform in place, or its inverse. The size is a power of two.
void fourier_transform(std::span<std::complex<double>> values, bool inverse);

}  // namespace causalgan
