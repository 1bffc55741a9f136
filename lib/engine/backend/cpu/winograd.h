#pragma once

#include "causalgan/engine/backend/cpu/convolution.h"

// CpuConvolution's passes for a 4 x 4 kernel of stride 2, with 2.56 times fewer multiplications.
//
// Treat each block of 2 x 2 pixels of a padded large image as one pixel with four times the
// channels. The convolution then has a 2 x 2 kernel and stride 1, so the method of
// winograd_transforms.h applies. Each 4 x 4 pixels of the small image are one tile, and at each of
// Winograd's points the convolution is one matrix product over the channels.
//
// Images are [rows, height, width, channels], and contiguous.

namespace causalgan {

/// Whether the functions below can compute this convolution, and are faster than the direct method.
/// The answer does not depend on the number of rows.
bool suits_winograd(const CpuConvolution& shape);

void winograd_gather(const CpuConvolution& shape, std::int64_t rows, const float* large,
                     const float* weights, const float* bias, float* small);
void winograd_spread(const CpuConvolution& shape, std::int64_t rows, const float* small,
                     const float* weights, const float* bias, float* large);
void winograd_add_weight_gradient(const CpuConvolution& shape, std::int64_t rows,
                                  const float* large, const float* small, float* sums);

}  // namespace causalgan
