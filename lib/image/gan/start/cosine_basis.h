#pragma once

#include <ATen/core/Tensor.h>

#include "causalgan/image/gan/options.h"

namespace causalgan {

/// The smoothest patterns of the discrete cosine transform, over rows, columns and colours. They
/// are orthonormal, and most of what an image shows lies in the first few hundred.
class CosineBasis {
 public:
  /// It has `count` patterns, or as many as such images have values if that is fewer.
  CosineBasis(const GanOptions& shape, std::int64_t count);

  std::int64_t size() const { return chosen_.numel(); }

  /// From images, [rows, channels, height, width], to coefficients, [rows, size], in their type.
  at::Tensor coefficients(const at::Tensor& images) const;
  /// The images that have these coefficients, and nothing of any other pattern.
  at::Tensor images(const at::Tensor& coefficients) const;

 private:
  // Each is [frequencies, places], in doubles.
  at::Tensor colours_;
  at::Tensor down_;
  at::Tensor across_;
  at::Tensor chosen_;  // places in [colours, down, across], smoothest first
};

}  // namespace causalgan
