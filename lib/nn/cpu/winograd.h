#pragma once

#include "nn/cpu/convolution.h"

// CpuConvolution's passes for a 4 x 4 kernel of stride 2, with 2.56 times fewer multiplications.
//
// Cut into blocks of 2 x 2 pixels, a padded large image has four times the channels, and the
// convolution is one of 2 x 2 with stride 1. That has a tile for each 4 x 4 small pixels, and at
// each of Winograd's points it is one matrix product over the channels.
//
// Images are [rows, side, side, channels], and contiguous.

namespace causalgan {

/// Whether these apply and are faster. It does not depend on the number of rows.
bool suits_winograd(const CpuConvolution& shape);

void winograd_gather(const CpuConvolution& shape, std::int64_t rows, const float* large,
                     const float* weights, const float* bias, float* small);
void winograd_spread(const CpuConvolution& shape, std::int64_t rows, const float* small,
                     const float* weights, const float* bias, float* large);
void winograd_add_weight_gradient(const CpuConvolution& shape, std::int64_t rows,
                                  const float* large, const float* small, float* sums);

}  // namespace causalgan
