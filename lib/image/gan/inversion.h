#pragma once

#include "causalgan/image/gan/generator.h"

namespace causalgan {

/// For each image, the noise with which the generator comes closest to it under its labels
/// `values`: [rows, noise_size]. It starts from the best of some random draws, and takes `steps`
/// of Adam on the log of the squared error plus the noise's prior. The rows do not affect each
/// other.
at::Tensor find_noise(const Generator& generator, std::span<const Image> images,
                      std::span<const float> values, int steps, std::uint64_t seed);

/// The images for such noise and other, or the same, labels.
std::vector<Image> draw_with_noise(const Generator& generator, std::span<const float> values,
                                   const at::Tensor& noise);

}  // namespace causalgan
